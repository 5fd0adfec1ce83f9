// The C++ names behind those in PTX. The caller frees every result.
#pragma once

#include "base/text.h"

// A function's or variable's own name, with its namespaces: "dsp::blur" from _ZN3dsp4blurILi4EEEvPf.
char *unmangled_name(const char *mangled);

// The same with its template arguments, as in "dsp::blur<4>", and less any anonymous namespace.
char *instance_name(const char *mangled);

char *own_name(const char *mangled); // "blur"

// The types of a function's parameters, as in "float const*". There are none for a name that is not mangled.
Strings parameter_types(const char *mangled);

// nvcc mangles an anonymous namespace, and a static function's variables, with a hash of the source's path. This gives
// `text`, a module or a name, with those parts spelt as in `model`, or in one fixed way where `model` has none.
char *spelt_like(const char *text, const char *model);
