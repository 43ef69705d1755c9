/* Opens an address in the user's browser. */
#pragma once

#include "base/scratch_folder.h"
#include "base/span.h"

/* Whether a browser would appear in front of the user. */
bool has_desktop(void);
/*
 * Every user can read a command line, so the browser is given a private page that leads to the
 * address. The page lies in `folder`, which the caller removes whatever this returns.
 */
struct tl_error *browser_open(struct span address, struct scratch_folder *folder);
