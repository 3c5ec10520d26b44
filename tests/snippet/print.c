/* Prints a CUDA program around the code that `persist` gives. */
#include "commands/persist/cuda_snippet.h"

#include <stdio.h>

int main(void)
{
    const struct setting window = {STRATEGY_WINDOW, 32768000, 50331648, 0.46875};
    const struct setting loads = {.strategy = STRATEGY_STREAM_ALL};
    printf("void pin(float *hot, cudaStream_t stream)\n{\n%s\n}\n", snippet_for(&window, 0.5).text);
    printf("__global__ void pass(float *other, float *out, float result, int i)\n{\n%s\nother[0] = "
           "value;\n}\n",
           snippet_for(&loads, 0.5).text);
    return 0;
}
