#pragma once

namespace standin
{

/* Whether anything has written just before or after a device allocation. */
bool device_memory_is_overrun();

} // namespace standin
