/* TSDL's numbers, strings and enumerations. Each function starts at the "{". */
#pragma once

#include "formats/ctf/tsdl_parser.h"

struct tl_error *tsdl_integer(struct tsdl_parser *parser, struct ctf_type *type);
struct tl_error *tsdl_real(struct tsdl_parser *parser, struct ctf_type *type);
/* Its block may be missing. */
struct tl_error *tsdl_text(struct tsdl_parser *parser, struct ctf_type *type);
/* Adds the labels to `type`, which is their integer. */
struct tl_error *tsdl_labels(struct tsdl_parser *parser, struct ctf_type *type);
