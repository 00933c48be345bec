/* What every driver call shares: the lock, the configuration, the counters and injected faults. */
#pragma once

#include "api.h"

#include <condition_variable>
#include <mutex>
#include <string>
#include <sys/types.h>

namespace standin
{

/* Read from GPUBOX_STANDIN_* at the first call. */
struct Config {
    int64_t devices, multiprocessors, kilohertz, capability, memory, available_memory;
    int64_t fail_at; /* counts from 1; 0 means never */
    std::string fail_function;
    CuResult fail_result; /* 0 leaves it to the call */
    bool fail_sticks;
    std::string gated_function;
    std::string counters_path;
};

struct State {
    std::mutex lock;
    std::condition_variable gate;
    bool gate_is_open;
    Config config;
    StandinCounters counters;
    pid_t initialised_by;
    int64_t fail_candidates;
    CuResult sticky_error; /* once set, every call returns it and no queued work runs */
};

State &state();

/* How many contexts the calling thread has pushed. */
int &context_depth();

/* Reports a mistake on standard error as well, since a fallback to the CPU would hide it. */
CuResult misuse(CuResult result, const char *format, ...) G_GNUC_PRINTF(2, 3);

enum class Needs { NOTHING, INIT, CONTEXT };

/* Holds the lock for one driver call. */
class Call
{
  public:
    Call(const char *name, Needs needs, CuResult injected = UNKNOWN);

    /* Runs `body` unless the call fails. */
    template <typename Body>
    CuResult run(Body body)
    {
        return error_ ? error_ : body();
    }

    /* For calls that never reach the device, so that an earlier call's error does not stop them. */
    template <typename Body>
    CuResult run_on_host(Body body)
    {
        return allowed_ && !injected_ ? body() : error_;
    }

    /* For calls that release or wait. They take effect even when they are made to fail, so that
     * whatever is left over is the caller's leak. */
    template <typename Body>
    CuResult run_regardless(Body body)
    {
        const CuResult result = allowed_ ? body() : CU_SUCCESS;
        return error_ ? error_ : result ? result : state().sticky_error;
    }

  private:
    std::unique_lock<std::mutex> guard_;
    bool allowed_ = false, injected_ = false;
    CuResult error_ = CU_SUCCESS;
};

} // namespace standin
