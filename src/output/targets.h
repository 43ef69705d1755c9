/* Every target of `convert`. export.c lists them. */
#pragma once

#include "output/export.h"

extern const struct export_target json_target;
