/* Making a tape from a snapshot, and playing it. */
#include "replay/tape.h"

#include <stdlib.h>

#include "base/error.h"
#include "graph/build.h"
#include "graph/view.h"
#include "schedule/snapshot.h"

enum { NONE = -1 };

typedef struct making {
    tape *tape;
    const node_list *inputs, *outputs;
    snapshot snapshot;

    /* By entry. */
    int *input_numbers, *lines;
    bool *is_needed;
} making;

static tarry_status add_line(making *m, int number) {
    tape *t = m->tape;
    const entry *e = &m->snapshot.entries[number];
    m->lines[number] = t->lines.count;
    tape_line *line = LIST_PUSH(&t->arena, t->lines);
    *line = (tape_line){.input = m->input_numbers[number]};
    t->device = t->lines.count == 1 || t->device == e->node->device ? e->node->device : NULL;
    if (line->input != NONE) {
        t->is_used[line->input] = true;
    } else if (entry_is_leaf(e)) {
        line->input = tape_input_count(t);
        *LIST_PUSH(&t->arena, t->leaves) = e->node;
        node_hold(e->node);
    }
    if (line->input != NONE) {
        t->bytes += (double)node_bytes(e->node);
        return TARRY_OK;
    }
    line->operands = arena_take(&t->arena, e->operand_count * sizeof(int));
    for (; line->operand_count < e->operand_count; line->operand_count++)
        line->operands[line->operand_count] = m->lines[e->operands[line->operand_count]];
    t->draws |= !e->operand_count && e->node->beneath & BENEATH_PLACEHOLDER;
    return (line->model = node_like(e->node, 0)) ? TARRY_OK : TARRY_ERROR_MEMORY;
}

static tarry_status add_lines(arena *a, void *context) {
    making *m = context;
    tape *t = m->tape;
    t->given = m->inputs->count;
    t->is_used = ARENA_NEW(a, bool, t->given);
    for (int i = 0; i < m->snapshot.count; i++)
        if (m->is_needed[i] && add_line(m, i))
            return TARRY_ERROR_MEMORY;
    LIST_EACH (*m->outputs, output) {
        *LIST_PUSH(a, t->outputs) = m->lines[(*output)->number];
        t->bytes += (double)node_bytes(*output);
        t->has_empty_output |= !(*output)->size;
    }
    return TARRY_OK;
}

static tarry_status make(arena *a, void *context) {
    making *m = context;
    snapshot *s = &m->snapshot;
    root_list roots = {0};
    LIST_EACH (*m->outputs, output)
        *LIST_PUSH(a, roots) = (root){*output, STORE_ASKED};
    if (roots.count)
        snapshot_take(s, a, &roots, NULL, NULL);
    m->lines = ARENA_NEW(a, int, s->count);
    m->is_needed = ARENA_NEW(a, bool, s->count);
    m->input_numbers = memset(arena_take(a, s->count * sizeof(int)), NONE, s->count * sizeof(int));
    for (int i = 0; i < m->inputs->count; i++) {
        const node *n = m->inputs->items[i];
        if (n->number < s->count && s->entries[n->number].node == n)
            m->input_numbers[n->number] = i;
    }
    for (int i = s->count - 1; i >= 0; i--) {
        const entry *e = &s->entries[i];
        m->is_needed[i] |= e->root != STORE_NOT;
        for (int k = 0; m->is_needed[i] && m->input_numbers[i] == NONE && k < e->operand_count; k++)
            m->is_needed[e->operands[k]] = true;
    }
    return arena_try(&m->tape->arena, add_lines, m);
}

tarry_status tape_make(tape *t, const node_list *inputs, const node_list *outputs) {
    return arena_run(make, &(making){.tape = t, .inputs = inputs, .outputs = outputs});
}

void tape_free(tape *t) {
    LIST_EACH (t->lines, line)
        node_drop(line->model);
    LIST_EACH (t->leaves, leaf)
        node_drop(*leaf);
    arena_free(&t->arena);
}

/* A view goes through its maker, since what it is depends on whether its operand is stored. */
static node *play_line(const tape_line *line, node *const *values, const playback *p) {
    const node *model = line->model;
    if (!model) {
        /* Some kinds of node are never recorded on a constant. */
        node *input = node_hold(p->inputs[line->input]);
        return input->kind == NODE_CONSTANT ? node_copy(input) : input;
    }
    if (model->kind == NODE_RESHAPE)
        return node_reshape(node_hold(values[line->operands[0]]), model->rank, model->shape);
    if (model->kind == NODE_VIEW) {
        view v;
        view_of_node(&v, model);
        return node_view(node_hold(values[line->operands[0]]), &v);
    }
    node *n = node_like(model, line->operand_count);
    if (!n)
        return NULL;
    bool is_seed = !line->operand_count && model->beneath & BENEATH_PLACEHOLDER;
    if (is_seed)
        n->value.words[0] += p->nonce;
    if (!is_seed || !p->stays_fresh)
        n->beneath &= ~BENEATH_PLACEHOLDER;
    for (int i = 0; i < line->operand_count; i++)
        node_attach(n, node_hold(values[line->operands[i]]));
    return node_record(n);
}

tarry_status tape_play(const tape *t, const playback *p) {
    node **values = error_malloc(t->lines.count * sizeof(node *));
    if (!values)
        return TARRY_ERROR_MEMORY;
    int played = 0;
    for (; played < t->lines.count && (values[played] = play_line(&t->lines.items[played], values, p));
         played++) {
        if (p->copy && played == p->copied_line && !(*p->copy = node_copy(node_hold(values[played])))) {
            node_drop(values[played]);
            break;
        }
    }
    for (int i = 0; played == t->lines.count && i < t->outputs.count; i++)
        p->outputs[i] = node_hold(values[t->outputs.items[i]]);
    node_finish(NULL, played, values);
    free((void *)values);
    return played == t->lines.count ? TARRY_OK : error_status();
}
