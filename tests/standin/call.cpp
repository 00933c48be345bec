#include "call.h"

#include <cstdarg>
#include <unistd.h>

namespace standin
{
namespace
{

const char *get_text(const char *name)
{
    const char *text = g_getenv(name);
    return text ? text : "";
}

int64_t get_number(const char *name, int64_t fallback)
{
    const char *text = get_text(name);
    gint64 number = fallback;
    if (*text && !g_ascii_string_to_signed(text, 10, 0, G_MAXINT64, &number, nullptr))
        g_error("stand-in driver: %s must be a whole number, not \"%s\"", name, text);
    return number;
}

State *make_state()
{
    auto *made = new State();
    Config &config = made->config;
    config.devices = get_number("GPUBOX_STANDIN_DEVICES", 1);
    config.multiprocessors = get_number("GPUBOX_STANDIN_MULTIPROCESSORS", 4);
    config.capability = get_number("GPUBOX_STANDIN_CAPABILITY", 990);
    config.kilohertz = get_number("GPUBOX_STANDIN_KILOHERTZ", 1980000);
    config.memory = get_number("GPUBOX_STANDIN_MEMORY", int64_t{1} << 30);
    config.available_memory = get_number("GPUBOX_STANDIN_AVAILABLE", config.memory);
    config.fail_function = get_text("GPUBOX_STANDIN_FAIL_FUNCTION");
    config.fail_at = get_number("GPUBOX_STANDIN_FAIL_AT", config.fail_function.empty() ? 0 : 1);
    config.fail_result = static_cast<CuResult>(get_number("GPUBOX_STANDIN_FAIL_RESULT", 0));
    config.gated_function = get_text("GPUBOX_STANDIN_GATE");
    config.fail_sticks = get_number("GPUBOX_STANDIN_FAIL_STICKS", 0) != 0;
    config.counters_path = get_text("GPUBOX_STANDIN_COUNTERS");
    return made;
}

bool is_due_to_fail(const char *name)
{
    const Config &config = state().config;
    return (config.fail_function.empty() || config.fail_function == name) &&
           ++state().fail_candidates == config.fail_at;
}

__attribute__((destructor)) void write_counters()
{
    const std::string &path = state().config.counters_path;
    if (path.empty())
        return;
    StandinCounters counters;
    standin_get_counters(&counters);
    std::string json;
#define X(name)                                                                                    \
    json +=                                                                                        \
        (json.empty() ? "{\"" #name "\": " : ", \"" #name "\": ") + std::to_string(counters.name);
    STANDIN_COUNTERS(X)
#undef X
    json += "}\n";
    if (!g_file_set_contents(path.c_str(), json.c_str(), -1, nullptr))
        g_error("stand-in driver: cannot write %s", path.c_str());
}

} // namespace

State &state()
{
    /* Never destroyed, because callers' exit handlers may still use the driver. */
    static State *const instance = make_state();
    return *instance;
}

int &context_depth()
{
    static thread_local int depth;
    return depth;
}

CuResult misuse(CuResult result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_printerr("stand-in driver: %s\n", text);
    state().counters.misuses++;
    return result;
}

Call::Call(const char *name, Needs needs, CuResult injected) : guard_(state().lock)
{
    State &driver = state();
    driver.counters.calls++;
    if (driver.config.gated_function == name) {
        driver.counters.at_gate++;
        driver.gate.wait(guard_, [&] { return driver.gate_is_open; });
        driver.counters.at_gate--;
    }
    const bool forked = driver.initialised_by && driver.initialised_by != getpid();
    if (forked || (needs != Needs::NOTHING && !driver.initialised_by)) {
        error_ = misuse(NOT_INITIALIZED, "%s %s", name, forked ? "after a fork" : "before cuInit");
        return;
    }
    if (needs == Needs::CONTEXT && (!context_depth() || !driver.counters.contexts)) {
        error_ = misuse(INVALID_CONTEXT, "%s on a thread with no current context", name);
        return;
    }

    allowed_ = true;
    if (is_due_to_fail(name)) {
        injected_ = true;
        driver.counters.failures++;
        error_ = driver.config.fail_result ? driver.config.fail_result : injected;
        if (driver.config.fail_sticks)
            driver.sticky_error = ILLEGAL_ADDRESS;
    }
    if (driver.sticky_error)
        error_ = driver.sticky_error;
}

} // namespace standin

void standin_open_gate()
{
    const std::lock_guard<std::mutex> guard(standin::state().lock);
    standin::state().gate_is_open = true;
    standin::state().gate.notify_all();
}

void standin_get_counters(StandinCounters *counters)
{
    const std::lock_guard<std::mutex> guard(standin::state().lock);
    *counters = standin::state().counters;
}
