/* Streams and events. */
#include "stream.h"

#include "call.h"
#include "handles.h"

#include <deque>

using namespace standin;

struct CuStream {
    std::deque<std::function<void()>> queue;
    uint64_t finished = 0;
};

struct CuEvent {
    bool timed = false;
    std::shared_ptr<CuStream> stream; /* where it was last recorded */
    uint64_t position = 0;            /* it is reached once that much work has finished */
    int64_t microseconds = 0;
};

using Streams = Handles<CuStream>;
using Events = Handles<CuEvent>;

static std::shared_ptr<CuStream> find_stream(CuStream *handle)
{
    static CuStream *const default_stream = Streams::create();
    return Streams::find(handle ? handle : default_stream);
}

static void run_until(CuStream &stream, uint64_t position)
{
    for (; stream.finished < position; stream.finished++) {
        if (!state().sticky_error)
            stream.queue.front()();
        stream.queue.pop_front();
        state().counters.queued--;
    }
}

static uint64_t end_of(const CuStream &stream)
{
    return stream.finished + stream.queue.size();
}

CuResult standin::enqueue(CuStream *stream, std::function<void()> work)
{
    const auto found = find_stream(stream);
    if (!found)
        return misuse(INVALID_HANDLE, "work for a stream that does not exist");
    found->queue.push_back(std::move(work));
    state().counters.queued++;
    return CU_SUCCESS;
}

CuResult standin::finish_stream(CuStream *stream)
{
    const auto found = find_stream(stream);
    if (!found)
        return misuse(INVALID_HANDLE, "a wait for a stream that does not exist");
    run_until(*found, end_of(*found));
    return state().sticky_error;
}

void standin::finish_all_streams()
{
    for (const auto &[handle, stream] : Streams::all())
        run_until(*stream, end_of(*stream));
}

CuResult cuStreamCreate(CuStream **stream, unsigned flags)
{
    return Call(__func__, Needs::CONTEXT, CU_ERROR_OUT_OF_MEMORY).run([&]() -> CuResult {
        if (flags != CU_STREAM_NON_BLOCKING)
            return misuse(INVALID_VALUE, "a blocking stream would wait for the host's own work");
        *stream = Streams::create();
        state().counters.streams++;
        return CU_SUCCESS;
    });
}

CuResult cuStreamDestroy(CuStream *stream)
{
    return Call(__func__, Needs::CONTEXT).run_regardless([&]() -> CuResult {
        if (!Streams::find(stream))
            return misuse(INVALID_HANDLE, "cuStreamDestroy of a stream that does not exist");
        finish_stream(stream);
        Streams::destroy(stream);
        state().counters.streams--;
        return CU_SUCCESS;
    });
}

CuResult cuStreamSynchronize(CuStream *stream)
{
    return Call(__func__, Needs::CONTEXT).run_regardless([&] { return finish_stream(stream); });
}

CuResult cuEventCreate(CuEvent **event, unsigned flags)
{
    return Call(__func__, Needs::CONTEXT, CU_ERROR_OUT_OF_MEMORY).run([&]() -> CuResult {
        *event = Events::create();
        (*event)->timed = !(flags & CU_EVENT_DISABLE_TIMING);
        state().counters.events++;
        return CU_SUCCESS;
    });
}

CuResult cuEventDestroy(CuEvent *event)
{
    return Call(__func__, Needs::CONTEXT).run_regardless([&]() -> CuResult {
        if (!Events::destroy(event))
            return misuse(INVALID_HANDLE, "cuEventDestroy of an event that does not exist");
        state().counters.events--;
        return CU_SUCCESS;
    });
}

CuResult cuEventRecord(CuEvent *event, CuStream *stream)
{
    return Call(__func__, Needs::CONTEXT).run([&]() -> CuResult {
        const auto found = Events::find(event);
        if (!found)
            return misuse(INVALID_HANDLE, "cuEventRecord of an event that does not exist");
        if (const CuResult result =
                enqueue(stream, [found] { found->microseconds = g_get_monotonic_time(); }))
            return result;
        event->stream = find_stream(stream);
        event->position = end_of(*event->stream);
        return CU_SUCCESS;
    });
}

CuResult cuEventSynchronize(CuEvent *event)
{
    return Call(__func__, Needs::CONTEXT).run_regardless([&]() -> CuResult {
        if (!Events::find(event))
            return misuse(INVALID_HANDLE, "cuEventSynchronize of an event that does not exist");
        if (event->stream)
            run_until(*event->stream, event->position);
        return CU_SUCCESS;
    });
}

CuResult cuEventElapsedTime(float *milliseconds, CuEvent *start, CuEvent *end)
{
    return Call(__func__, Needs::CONTEXT).run([&]() -> CuResult {
        for (const CuEvent *event : {start, end}) {
            if (!Events::find(event) || !event->timed || !event->stream)
                return misuse(INVALID_HANDLE, "cuEventElapsedTime needs timed, recorded events");
            if (event->stream->finished < event->position)
                return misuse(NOT_READY, "cuEventElapsedTime of an event that nothing waited for");
        }
        *milliseconds = static_cast<float>(end->microseconds - start->microseconds) / 1000;
        return CU_SUCCESS;
    });
}
