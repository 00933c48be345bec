/* Queued work runs as late as the rules allow: when something waits for it. A caller that reads a
 * result or reuses a buffer too early therefore always gets wrong bytes. */
#pragma once

#include "api.h"

#include <functional>

namespace standin
{

/* A NULL stream is the default one. */
CuResult enqueue(CuStream *stream, std::function<void()> work);
CuResult finish_stream(CuStream *stream);
void finish_all_streams();

} // namespace standin
