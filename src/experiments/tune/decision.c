#include "decision.h"

const char *decision_verdict_name(const struct decision *decision)
{
    return decision->outcome.verdict != TUNE_GAIN && decision->clearing.rounds > 0
               ? "clear"
               : tune_verdict_name(&decision->outcome);
}
