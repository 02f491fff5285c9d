/* One HTML file that holds the page's modules and a report's data. */
#pragma once

#include "common/buffer.h"

#include <jansson.h>

void write_report_page(const json_t *report, struct buffer *page);
