// A user's own code in a job: the files, and all that they include. It is part of the job's input, so --resume runs the
// job again once any of it has been edited.
#pragma once

#include "base/hash.h"
#include "base/text.h"

// The files and then what they include, from their own folders or from `folders`. The preprocessor is not run: any name
// in quotes or angle brackets on a directive's line counts if there is such a file, even behind a false #if.
Strings sources_reached(const Strings *files, const Strings *folders);

// Of their contents alone, so that a copy in another folder has the same.
Hash sources_hash(const Strings *files);
