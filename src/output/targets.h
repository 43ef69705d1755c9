/* Every target of `convert`. export.c lists them. */
#pragma once

#include "output/export.h"

extern const struct export_target json_target, perf_json_target, csv_target, arrow_target,
	parquet_target;
extern const struct export_target dat_target, dat6_target;
extern const struct export_target ctf_target, ctf2_target, perfetto_target;
