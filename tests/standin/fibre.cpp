#include "fibre.h"

#include "sanitizers.h"

#include <glib.h>
#include <sys/mman.h>

#if STANDIN_ASAN
#include <sanitizer/asan_interface.h>
#elif STANDIN_TSAN
#include <sanitizer/tsan_interface.h>
#endif

#if STANDIN_FAST_FIBRES
/* swapcontext() makes a system call for the signal mask, and a kernel switches at each barrier
 * and shuffle. This saves only the registers that a callee must keep. */
extern "C" void standin_switch_stacks(void **save, void *load);
asm(R"(
    .pushsection .text
    .globl standin_switch_stacks
    .hidden standin_switch_stacks
    .type standin_switch_stacks, @function
standin_switch_stacks:
    .irp name, rbp, rbx, r12, r13, r14, r15
    push %\name
    .endr
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    .irp name, r15, r14, r13, r12, rbx, rbp
    pop %\name
    .endr
    ret
    .size standin_switch_stacks, . - standin_switch_stacks
    .popsection
)");
#endif

namespace standin
{
namespace
{

/* Pages are committed only when touched, so there is room for a sanitizer's report. */
constexpr size_t STACK_BYTES = size_t{256} << 10;
constexpr size_t GUARD_BYTES = size_t{64} << 10; /* whole pages on every architecture */

/* The driver's lock lets only one switch be under way. */
Fibre *leaving, *arriving;

} // namespace

Fibre::Fibre()
{
#if STANDIN_TSAN
    sanitizer_state_ = __tsan_get_current_fiber();
#endif
}

Fibre::Fibre(Entry entry) : entry_(entry), stack_size_(STACK_BYTES)
{
    void *mapping = mmap(nullptr, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED || mprotect(mapping, GUARD_BYTES, PROT_NONE) != 0)
        g_error("stand-in driver: no memory for a thread's stack");
    mapping_ = static_cast<char *>(mapping);
    char *stack = mapping_ + GUARD_BYTES;
    stack_ = stack;

#if STANDIN_FAST_FIBRES
    /* Stacks that all began at one offset in a page would compete for the same cache sets. */
    static size_t made;
    auto **top = reinterpret_cast<void **>(stack + STACK_BYTES - made++ % 64 * 64);
    /* What standin_switch_stacks() pops: six registers and a return address. The slot above them
     * leaves the stack aligned as after a call. */
    top[-2] = reinterpret_cast<void *>(&start);
    stack_pointer_ = top - 8;
#else
    getcontext(&context_);
    context_.uc_stack.ss_sp = stack;
    context_.uc_stack.ss_size = STACK_BYTES;
    makecontext(&context_, start, 0);
#endif
#if STANDIN_TSAN
    sanitizer_state_ = __tsan_create_fiber(0);
#endif
}

Fibre::~Fibre()
{
    if (!mapping_)
        return;
#if STANDIN_ASAN
    __asan_unpoison_memory_region(stack_, stack_size_);
#elif STANDIN_TSAN
    __tsan_destroy_fiber(sanitizer_state_);
#endif
    munmap(mapping_, GUARD_BYTES + STACK_BYTES);
}

void Fibre::switch_to(Fibre &next)
{
    leaving = this;
    arriving = &next;
#if STANDIN_ASAN
    __sanitizer_start_switch_fiber(&sanitizer_state_, next.stack_, next.stack_size_);
#elif STANDIN_TSAN
    __tsan_switch_to_fiber(next.sanitizer_state_, 0);
#endif
#if STANDIN_FAST_FIBRES
    standin_switch_stacks(&stack_pointer_, next.stack_pointer_);
#else
    swapcontext(&context_, &next.context_);
#endif
    arrive();
}

void Fibre::start()
{
    Fibre *self = arriving;
    self->arrive();
    self->entry_();
}

void Fibre::arrive()
{
#if STANDIN_ASAN
    /* This is also how the bounds of the calling thread's own stack become known. */
    __sanitizer_finish_switch_fiber(sanitizer_state_, &leaving->stack_, &leaving->stack_size_);
#endif
    arriving = leaving = nullptr;
}

} // namespace standin
