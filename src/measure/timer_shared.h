// What the timer's kernels and the host tell each other, through pinned memory.
#pragma once

enum { GATE_DEADLINE_NS = 20000000, CLOCK_WINDOW_NS = 100000 };

typedef struct {
    unsigned released, expired; // tickets of samples
    unsigned long long cycles, ns;
} TimerMail;
