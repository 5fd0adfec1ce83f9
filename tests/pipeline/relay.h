// A header of a user's own, which --emit must take along.
#pragma once

enum { TEAM = 64, MAX_RUNNERS = 1024, ENDLESS_RUNNER = MAX_RUNNERS - 1 };
