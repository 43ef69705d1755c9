/* TSDL's declarations: compound types, and the names that types are given. */
#pragma once

#include "formats/ctf/tsdl_parser.h"

/* Whether the name can stand in TSDL as it is. */
bool tsdl_is_identifier(const char *name);
/* Whether a declaration that is no member comes next. */
bool tsdl_at_declaration(const struct tsdl_parser *parser);
/* Up to and with its ";". `members` is NULL outside structures and variants. */
struct tl_error *tsdl_declaration(struct tsdl_parser *parser, ctf_member_vector *members);
/* A type that no name follows. */
struct tl_error *tsdl_type(struct tsdl_parser *parser, const struct ctf_type **type);
