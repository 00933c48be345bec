/* Which sanitizers this build has, in one spelling for GCC and Clang. */
#pragma once

#ifdef __has_feature
#define STANDIN_HAS_FEATURE(name) __has_feature(name)
#else
#define STANDIN_HAS_FEATURE(name) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || STANDIN_HAS_FEATURE(address_sanitizer)
#define STANDIN_ASAN 1
#else
#define STANDIN_ASAN 0
#endif

#if defined(__SANITIZE_THREAD__) || STANDIN_HAS_FEATURE(thread_sanitizer)
#define STANDIN_TSAN 1
#else
#define STANDIN_TSAN 0
#endif
