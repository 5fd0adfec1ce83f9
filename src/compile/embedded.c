#include "compile/embedded.h"

const char *embedded_text(const char *name) {
    for (const EmbeddedFile *file = embedded_files; file->name; file++)
        if (equal(file->name, name))
            return file->text;
    return NULL;
}

Strings embedded_includes(const char *text) {
    static const char directive[] = "#include ";
    Strings names = {0};
    for (const char *at = text; (at = strstr(at, directive));) {
        at += strlen(directive);
        SCOPED_FREE char *name = xformat("%.*s", (int)strcspn(at + (*at != 0), "\">\n"), at + (*at != 0));
        if (embedded_text(name))
            strings_add(&names, "%s", name);
    }
    return names;
}
