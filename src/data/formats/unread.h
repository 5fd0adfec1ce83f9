// Formats that are known and not read. Several would pass for an edge list, and give another graph than theirs.
#pragma once

#include "data/formats/formats.h"

// False, with the format's name and how to convert it, where the file is in one of them.
bool refuse_unread(const Head *head, Error *err);
