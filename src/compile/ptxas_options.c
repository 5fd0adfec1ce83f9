// It stands alone for the capture library, which has no use for the rest of this folder.
#include "compile/build.h"

void ptxas_keep_options(const Strings *words, Strings *kept) {
    SCOPED(strings_free) Strings with_value = strings_split("-arch --gpu-name -o --output-file -m --machine", " ");
    SCOPED(strings_free)
    Strings alone = strings_split("-m64 -v --verbose -lineinfo --generate-line-info -Werror --warning-as-error", " ");
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        SCOPED_FREE char *flag = xformat("%.*s", (int)strcspn(word, "="), word);
        if (strings_contain(&with_value, flag))
            i += equal(flag, word);
        else if (!strings_contain(&alone, flag) && !ends_with(word, ".ptx"))
            strings_add(kept, "%s", word);
    }
}
