/* What the files of the scan share. */
#pragma once

#include "analysis/scan.h"

/* Such a format sees every time anyway, and can find a stream's ends only by reading all of it. */
bool scan_reader_surveys(const struct selection *selection);
/* The kernel's text counts what its buffers overwrote, but has no mark of a loss for it. */
bool stream_was_overwritten(const struct stream *stream);
/* A survey's pass also sees the events after the window, and never has to start afresh. */
struct tl_error *scan_walk(struct scan *scan, const struct pass *pass, bool is_survey);
