/* Runs a chain that aligns pictures, and keeps all that it gives. */
#pragma once

#include "run.h"

/* A list of pictures, which it owns. */
typedef GPtrArray Pictures;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pictures, g_ptr_array_unref)
Pictures *pictures_new(void);

static inline Picture *pictures_at(const Pictures *pictures, guint index)
{
    return pictures->pdata[index];
}

typedef struct {
    GError *error;
    /* The rest is set only after a success. */
    Pictures *outputs; /* without the references */
    GArray *field;     /* of floats: each output's vectors in turn */
    GString *results;  /* each output's, a line each */
    int components;
    char *warning;
    int64_t tiles;
} Alignment;

/* Uses the options' back end, instruction set, threads, memory, region, layout and progress. */
Alignment *alignment_try(const char *chain, const Pictures *inputs, RunOptions options);
/* Fails the test if the run fails. */
Alignment *alignment_run(const char *chain, const Pictures *inputs, RunOptions options);
void alignment_free(Alignment *alignment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Alignment, alignment_free)

/* The number after `key` in the first result, which is JSON. */
double alignment_get(const Alignment *alignment, const char *key);

/* Each instruction set and back end gives the same pictures, fields and texts. Returns one. */
Alignment *alignment_check_parity(const char *chain, const Pictures *inputs);
