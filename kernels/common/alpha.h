/* For passes that leave out transparent pixels, where others weight colour by alpha. */
#pragma once

#include "kernels/common/plane.h"

/* Whether a pixel with this alpha shows at all. NaN does not. */
GPUBOX_INLINE int gpubox_is_visible(float alpha)
{
    return alpha > 0.0f;
}
