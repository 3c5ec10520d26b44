/* The compiled guest_kernels.cu, for every architecture of the build. */
#include "driver.h"

#ifdef GUEST_IMAGE_PATH
__asm__(".pushsection .rodata\n"
        ".balign 16\n"
        ".global guest_image\n"
        "guest_image: .incbin \"" GUEST_IMAGE_PATH "\"\n"
        ".popsection");
#else
const char guest_image[] = ""; /* for the tests, whose stand-in driver runs no code */
#endif
