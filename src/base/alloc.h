/* calloc and reallocarray that record their failure as the thread's error. */
#pragma once

#include <stddef.h>

void *alloc_array(size_t count, size_t size);
void *resize_array(void *block, size_t count, size_t size); /* a failure leaves `block` valid */
