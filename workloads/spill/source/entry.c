// Finds the kernel that a user means, by its name as C++ or the PTX spells it.
#include "regdem/ptx/mangling.h"
#include "regdem/ptx/splice.h"
#include "workloads/spill/source/source.h"

#include <ctype.h>

// Less blanks, and the suffixes of numbers such as 4ul.
static char *squeezed(const char *name) {
    Text out = {0};
    text_append(&out, "");
    for (const char *at = name; *at;) {
        size_t word = 0;
        while (isalnum((unsigned char)at[word]) || at[word] == '_')
            word++;
        size_t digits = strspn(at, "0123456789");
        bool number = digits && digits + strspn(at + digits, "uUlL") == word;
        text_append_bytes(&out, at, number ? digits : word ? word : !isspace((unsigned char)*at));
        at += MAX(word, 1);
    }
    return text_take(&out);
}

typedef enum { AS_IN_PTX, AS_INSTANCE, WITHOUT_ARGUMENTS, WITHOUT_NAMESPACE, SPELLINGS } Spelling;

static bool spells(const char *entry, const char *mangled, Spelling spelling) {
    SCOPED_FREE char *instance = instance_name(mangled), *name = squeezed(instance), *wanted = squeezed(entry);
    SCOPED_FREE char *fixed = spelt_like(entry, mangled), *tail = xformat("::%s", wanted);
    if (spelling >= WITHOUT_ARGUMENTS && !strchr(wanted, '<'))
        name[strcspn(name, "<")] = '\0';
    return spelling == AS_IN_PTX           ? equal(fixed, mangled)
           : spelling == WITHOUT_NAMESPACE ? ends_with(name, tail)
                                           : equal(name, wanted);
}

const Signature *find_entry(const Signatures *signatures, const char *entry, const char *file, Error *err) {
    for (Spelling spelling = 0; spelling < SPELLINGS; spelling++) {
        const Signature *match = NULL;
        size_t matches = 0;
        for (size_t i = 0; i < signatures->kernel_count; i++) {
            if (!entry || spells(entry, signatures->kernels[i].name, spelling)) {
                match = &signatures->kernels[i];
                matches++;
            }
        }
        if (matches == 1)
            return match;
    }
    SCOPED(strings_free) Strings names = {0};
    for (size_t i = 0; i < signatures->kernel_count; i++) {
        const char *mangled = signatures->kernels[i].name;
        SCOPED_FREE char *name = instance_name(mangled);
        strings_add(&names, equal(name, mangled) ? "%s" : "%s (%s)", name, mangled);
    }
    SCOPED_FREE char *list = strings_join(&names, ", ");
    if (!names.count)
        error_set(err, ERROR_FAILED,
                  "entry: %s has no kernel; if it is a template, name an instance such as scan<float, 4>", file);
    else if (entry)
        error_set(err, ERROR_FAILED, "entry: %s is not one kernel; name one of the kernels of %s: %s", entry, file,
                  list);
    else
        error_set(err, ERROR_FAILED, "entry: name one of the kernels of %s: %s", file, list);
    return NULL;
}

char *ptx_with_only(const char *module, const char *kernel, Error *err) {
    SCOPED(module_free) PtxModule outline = {0};
    const PtxFunction *entry = module_read(module, &outline, err) ? module_kernel_named(&outline, kernel, err) : NULL;
    return entry ? module_with_only(&outline, entry) : NULL;
}
