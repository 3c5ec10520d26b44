#include "base/host.h"
#include "base/text.h"
#include "device/backends.h"

#include <glob.h>
#include <unistd.h>

static bool is_nvidia_gpu(const char *pci_folder)
{
    char rest[32];
    /* Class 3 is a display or 3D controller. */
    return host_read_value(phrase_of("%s/vendor", pci_folder).text, "0x10de", rest, sizeof rest) &&
           host_read_value(phrase_of("%s/class", pci_folder).text, "0x03", rest, sizeof rest);
}

bool cuda_is_on_the_bus(void)
{
    /* Jetson and WSL do not show their GPU on the PCI bus. */
    bool found = access("/dev/nvidiactl", F_OK) == 0 || access("/dev/nvmap", F_OK) == 0 ||
                 access("/usr/lib/wsl/lib/libcuda.so.1", F_OK) == 0;
    glob_t folders = {0};
    glob("/sys/bus/pci/devices/*", 0, NULL, &folders);
    for (size_t i = 0; i < folders.gl_pathc && !found; i++)
        found = is_nvidia_gpu(folders.gl_pathv[i]);
    globfree(&folders);
    return found;
}
