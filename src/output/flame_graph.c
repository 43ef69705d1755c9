/* Text from a trace goes only into elements' content, escaped, and the script reads it as text. */
#include "output/flame_graph.h"

#include <math.h>

#include "base/map.h"
#include "output/flame_layout.h"
#include "output/tables.h"

#define WIDTH 1200.0
#define MARGIN 10
#define ROW_HEIGHT 16
#define HEAD_HEIGHT 52
#define CHARACTER_WIDTH 7.3
/* Narrower frames are left out. They can be this narrow because zooming widens them. */
#define LEAST_WIDTH 0.02

static const char style[] =
	"<style>text{font:12px monospace;fill:#000}#frames g,.button{cursor:pointer}"
	"#frames text{pointer-events:none}#frames g:hover rect{stroke:#000;stroke-width:.5}"
	".found rect{fill:#e600e6}.outer{opacity:.5}.hidden{display:none}</style>\n";

static const char script[] =
	"<script><![CDATA[\n"
	"const byId = id => document.getElementById(id);\n"
	"const frames = [...byId('frames').children].map(g => {\n"
	"  const [title, rect, text] = g.children, about = title.textContent;\n"
	"  return {g, rect, text, about, name: about.slice(0, about.lastIndexOf(' (')),\n"
	"    x: +g.dataset.x, w: +g.dataset.w, y: +rect.getAttribute('y')};\n"
	"});\n"
	"const [all] = frames, left = +all.rect.getAttribute('x'), width = "
	"+all.rect.getAttribute('width');\n"
	"function zoom(to) {\n"
	"  for (const f of frames) {\n"
	"    const from = Math.max(f.x, to.x), w = (Math.min(f.x + f.w, to.x + to.w) - from) / "
	"to.w * width;\n"
	"    const x = left + (from - to.x) / to.w * width, room = Math.floor((w - 6) / 7.3);\n"
	"    f.g.classList.toggle('hidden', !(w > 0));\n"
	"    f.g.classList.toggle('outer', f.y > to.y);\n"
	"    if (!(w > 0)) continue;\n"
	"    f.rect.setAttribute('x', x);\n"
	"    f.rect.setAttribute('width', w);\n"
	"    f.text.setAttribute('x', x + 3);\n"
	"    f.text.textContent = room < 3 ? '' : f.name.length > room ? f.name.slice(0, room - 2) "
	"+ '..' : f.name;\n"
	"  }\n"
	"}\n"
	"function search(term) {\n"
	"  let matches = name => name.includes(term), sum = 0, end = 0;\n"
	"  try { const pattern = new RegExp(term); matches = name => pattern.test(name); } catch "
	"{}\n"
	"  for (const f of frames) {\n"
	"    const found = Boolean(term) && f !== all && matches(f.name);\n"
	"    f.g.classList.toggle('found', found);\n"
	"    if (found && f.x >= end) { sum += f.w; end = f.x + f.w; }\n"
	"  }\n"
	"  byId('search').textContent = term ? `Matched ${(100 * sum / all.w).toFixed(1)}%` : "
	"'Search';\n"
	"}\n"
	"const ask = () => search(prompt('Search for (a regular expression):') || '');\n"
	"for (const f of frames) {\n"
	"  f.g.onclick = () => zoom(f);\n"
	"  f.g.onmouseover = () => { byId('details').textContent = f.about; };\n"
	"}\n"
	"byId('reset').onclick = () => zoom(all);\n"
	"byId('search').onclick = ask;\n"
	"addEventListener('keydown', event => {\n"
	"  if (event.key === '/') { event.preventDefault(); ask(); }\n"
	"  if (event.key === 'Escape') { zoom(all); search(''); }\n"
	"});\n"
	"]]></script>\n";

struct drawing {
	const struct table *table;
	bool compares;
	double total, total_before;
	struct text frames;
	unsigned deepest;
};

/* Character references, with U+FFFD for what XML cannot hold. At most `most` characters. */
static void put_escaped(struct text *out, struct span text, size_t most)
{
	for (; text.size && most; most--) {
		size_t size = utf8_size(text);
		unsigned char first = (unsigned char)text.data[0];

		if (!size || first < ' ' || span_starts(text, "\xef\xbf\xbe") ||
		    span_starts(text, "\xef\xbf\xbf"))
			text_string(out, "&#xfffd;");
		else if (strchr("<>&\"'", first))
			text_printf(out, "&#%u;", first);
		else
			text_span(out, span_first(text, size));
		text = span_from(text, MAX(size, 1));
	}
}

static double change_of(const struct drawing *drawing, const struct flame_frame *frame)
{
	return (drawing->total ? frame->weight / drawing->total : 0) -
	       (drawing->total_before ? frame->before / drawing->total_before : 0);
}

/* Warm and fixed by the name; or red for a share that grew, and blue for one that shrank. */
static void put_colour(struct drawing *drawing, const struct flame_frame *frame)
{
	uint64_t hash = 0;

	if (drawing->compares) {
		double change = change_of(drawing, frame);
		double share = drawing->total ? frame->weight / drawing->total : 0;
		int pale =
			235 - (int)(change ? 160 * fabs(change) / MAX(share, share - change) : 0);

		text_printf(&drawing->frames, "#%02x%02x%02x", change > 0 ? 255 : pale, pale,
			    change < 0 ? 255 : pale);
		return;
	}
	for (size_t i = 0; i < frame->name.size; i++)
		hash = hash_integer(hash + (unsigned char)frame->name.data[i]);
	text_printf(&drawing->frames, "#%02x%02x%02x", 215 + (unsigned)(hash >> 56) % 40,
		    90 + (unsigned)(hash >> 40) % 130, 30 + (unsigned)(hash >> 32) % 50);
}

static void put_title(struct drawing *drawing, const struct flame_frame *frame)
{
	struct text *out = &drawing->frames;

	text_string(out, "<title>");
	put_escaped(out, frame->name, SIZE_MAX);
	text_string(out, " (");
	text_cell(out, cell_integer((int64_t)MIN(frame->weight, 9e18)),
		  drawing->table->columns[1].type, drawing->table->result->unit);
	text_printf(out, ", %.2f%%", drawing->total ? 100 * frame->weight / drawing->total : 0);
	if (drawing->compares)
		text_printf(out, ", %+.2f points", 100 * change_of(drawing, frame));
	text_string(out, ")</title>");
}

/* Rows count upward from the bottom, whose place is known only at the end. */
static void put_frame(void *context, const struct flame_frame *frame)
{
	struct drawing *drawing = context;
	struct span name = frame->name;
	unsigned depth = frame->depth;

	if (!depth) {
		drawing->total = frame->weight;
		drawing->total_before = frame->before;
	}
	struct text *out = &drawing->frames;
	double scale = WIDTH / MAX(drawing->total, 1), x = MARGIN + frame->start * scale;
	double width = depth ? frame->weight * scale : WIDTH;
	size_t room = (size_t)(MAX(width - 6, 0) / CHARACTER_WIDTH);
	int y = -ROW_HEIGHT * (int)(depth + 1);

	drawing->deepest = MAX(drawing->deepest, depth);
	text_printf(out, "<g data-x=\"%.0f\" data-w=\"%.0f\">", frame->start, frame->weight);
	put_title(drawing, frame);
	text_printf(out, "<rect x=\"%.2f\" y=\"%d\" width=\"%.2f\" height=\"%d\" fill=\"", x, y,
		    width, ROW_HEIGHT - 1);
	put_colour(drawing, frame);
	text_printf(out, "\"/><text x=\"%.2f\" y=\"%d\">", x + 3, y + ROW_HEIGHT - 5);
	if (room >= 3) {
		put_escaped(out, name, name.size > room ? room - 2 : room);
		text_string(out, name.size > room ? ".." : "");
	}
	text_string(out, "</text></g>\n");
}

static void put_page(const struct drawing *drawing, struct text *out)
{
	unsigned bottom = HEAD_HEIGHT + ROW_HEIGHT * (drawing->deepest + 1);
	unsigned width = (unsigned)WIDTH + 2 * MARGIN, height = bottom + 2 * ROW_HEIGHT;

	text_printf(out,
		    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		    "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%u\" height=\"%u\" "
		    "viewBox=\"0 0 %u %u\">\n%s"
		    "<rect width=\"100%%\" height=\"100%%\" fill=\"#fafaf5\"/>\n"
		    "<text x=\"50%%\" y=\"24\" text-anchor=\"middle\">",
		    width, height, width, height, style);
	put_escaped(out, span_of(drawing->table->title ?: ""), SIZE_MAX);
	text_printf(out,
		    "%s</text>\n<text id=\"reset\" class=\"button\" x=\"%d\" y=\"24\">Reset "
		    "zoom</text>\n"
		    "<text id=\"search\" class=\"button\" x=\"%u\" y=\"24\" "
		    "text-anchor=\"end\">Search</text>\n"
		    "<text id=\"details\" x=\"%d\" y=\"%u\"/>\n<g id=\"frames\" "
		    "transform=\"translate(0 %u)\">\n",
		    drawing->compares ? ": red shares grew, blue ones shrank" : "", MARGIN,
		    width - MARGIN, MARGIN, bottom + ROW_HEIGHT, bottom);
	text_span(out, text_since(&drawing->frames, 0));
	text_printf(out, "</g>\n%s</svg>\n", script);
}

static void drawing_free(struct drawing *drawing)
{
	text_free(&drawing->frames);
}

struct tl_error *flame_graph_draw(const struct table *stacks, const struct table *before,
				  struct text *out)
{
	CLEANUP(drawing_free)
	struct drawing drawing = { .table = stacks, .compares = before != NULL };

	TRY(flame_lay_out(stacks, before, LEAST_WIDTH / WIDTH, put_frame, &drawing));
	put_page(&drawing, out);
	return text_error(&drawing.frames) ?: text_error(out);
}
