#include "server/viewer.h"

#include "index/lanes/lanes.h"
#include "index/row_list.h"
#include "server/queries.h"

struct tl_error *viewer_open(struct viewer *viewer)
{
	viewer->resources.cancel = &viewer->closing;
	pthread_mutex_init(&viewer->downloads.lock, NULL);
	TRY(query_list_new(&viewer->queries));
	TRY(row_printer_new(viewer->selection, viewer->symbols, &viewer->row_printer));
	TRY(lanes_new(viewer->selection, viewer->resources, &viewer->lanes));
	TRY(index_start(viewer->selection, viewer->resources, lanes_listener(viewer->lanes),
			&viewer->index));
	return row_lists_new(viewer->index, viewer->row_printer, &viewer->row_lists);
}

void viewer_close(struct viewer *viewer)
{
	viewer->closing.requested = true;
	row_lists_free(viewer->row_lists);
	index_free(viewer->index);
	lanes_free(viewer->lanes);
	row_printer_free(viewer->row_printer);
	held_files_free(&viewer->downloads);
	query_list_free(viewer->queries);
}
