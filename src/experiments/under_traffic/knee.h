/* The knee of a curve of latency against bandwidth. Pure. */
#pragma once

#include <stddef.h>

/* The point with the most bandwidth per unit of latency (Kleinrock's power): beyond it, 1% more
 * bandwidth costs more than 1% in latency. Points with a NAN are passed over. Returns `count` if
 * no point lies beyond it, as the curve then shows no knee. Where latency grows in step with
 * bandwidth, as under writes to DRAM, many points nearly tie and the knee moves between runs. */
size_t knee_find(const double *bandwidths, const double *latencies, size_t count);
