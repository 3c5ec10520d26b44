#include "knee.h"

#include <math.h>

size_t knee_find(const double *bandwidths, const double *latencies, size_t count)
{
    size_t knee = count;
    double best_power = 0;
    double last_power = NAN;
    for (size_t i = 0; i < count; i++) {
        double power = bandwidths[i] / latencies[i];
        last_power = isnan(power) ? last_power : power;
        if (power > best_power) {
            best_power = power;
            knee = i;
        }
    }
    return last_power < 0.97 * best_power ? knee : count;
}
