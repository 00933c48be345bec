/* Stacks that take turns on one thread. */
#pragma once

#include <cstddef>

#if defined(__x86_64__) && defined(__ELF__) && !defined(STANDIN_PORTABLE_FIBRES)
#define STANDIN_FAST_FIBRES 1
#else
#define STANDIN_FAST_FIBRES 0
#include <ucontext.h>
#endif

namespace standin
{

class Fibre
{
  public:
    using Entry = void (*)();

    /* Stands for the calling thread, so that others can switch back to it. */
    Fibre();
    /* Calls `entry`, which must not return, when it is first switched to. */
    explicit Fibre(Entry entry);
    ~Fibre();
    Fibre(const Fibre &) = delete;
    Fibre &operator=(const Fibre &) = delete;

    /* Suspends this fibre, which is the running one, until another switches to it. */
    void switch_to(Fibre &next);

  private:
    static void start();
    void arrive();

    Entry entry_ = nullptr;
    char *mapping_ = nullptr;
    const void *stack_ = nullptr;
    [[maybe_unused]] size_t stack_size_ = 0;
    [[maybe_unused]] void *sanitizer_state_ = nullptr;
#if STANDIN_FAST_FIBRES
    void *stack_pointer_ = nullptr;
#else
    ucontext_t context_{};
#endif
};

} // namespace standin
