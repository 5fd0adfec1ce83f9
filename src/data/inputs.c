#include "data/inputs.h"

#include "base/host.h"
#include "compile/embedded.h"
#include "data/filenames.h"
#include "data/generators/generate.h"
#include "data/read.h"

#include <dirent.h>
#include <inttypes.h>
#include <sys/stat.h>

#define SUITE_FOLDER "datasets/"
#define SUITE_SUFFIX ".suite"

// Takes `name`.
static void add_input(Inputs *inputs, char *name, const char *source, const char *format, Shape shape) {
    SCOPED_FREE char *real = realpath(source, NULL);
    SCOPED_FREE char *identity = xformat("%s//%s", name, real ? real : source);
    if (names_add(&inputs->known, identity) < inputs->count)
        free(name);
    else
        *PUSH(inputs->items, inputs->count) = (Input){name, xstrdup(source), format ? format : "unknown", shape};
}

static bool add_generator(Inputs *inputs, const char *name, const char *spec, Error *err) {
    Shape shape;
    Hash unused;
    if (!generate_preview(spec, 0, &shape, &unused, err))
        return false;
    add_input(inputs, xstrdup(name), spec, GENERATED_FORMAT, shape);
    return true;
}

static bool refuse_suite(const char *operand, Error *err) {
    SCOPED(text_free) Text known = {0};
    for (const EmbeddedFile *file = embedded_files; file->name; file++) {
        const char *name = base_name(file->name);
        if (starts_with(file->name, SUITE_FOLDER) && ends_with(name, SUITE_SUFFIX))
            text_printf(&known, "%s@%.*s", known.length ? ", " : "", (int)(strlen(name) - strlen(SUITE_SUFFIX)), name);
    }
    return FAIL_AS(err, ERROR_USAGE, "no dataset suite is named %s; there are %s", operand, text_string(&known));
}

// Each line of a suite is a dataset's name and a generator's spec, or another suite.
static bool add_suite(Inputs *inputs, const char *operand, Error *err) {
    SCOPED_FREE char *path = xformat(SUITE_FOLDER "%s" SUITE_SUFFIX, operand + 1);
    if (!embedded_text(path))
        return refuse_suite(operand, err);
    SCOPED(strings_free) Strings lines = strings_split(embedded_text(path), "\n");
    for (size_t i = 0; i < lines.count; i++) {
        if (*lines.items[i] == '#')
            continue;
        SCOPED(strings_free) Strings words = strings_split(lines.items[i], " ");
        if (words.count == 1 ? !add_suite(inputs, words.items[0], err)
                             : !add_generator(inputs, words.items[0], words.items[words.count - 1], err))
            return FAIL_IN(err, "%s", path);
    }
    return true;
}

typedef struct {
    char *path;
    bool companion; // by its name and place
    bool unreadable_folder, data;
    const char *format;
    Shape shape;
} Found;

typedef struct {
    Inputs *inputs;
    Names folders; // by device and inode, so that a loop of links ends
    Strings links; // to folders. They wait until last, so that a file is named by its real place where it has one.
    Found *found;
    size_t found_count;
} Walk;

static int by_bytes(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

static int is_child(const struct dirent *entry) {
    return !equal(entry->d_name, ".") && !equal(entry->d_name, "..");
}

static bool list_folder(const char *folder, Strings *paths) {
    SCOPED_FREE struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_child, by_bytes);
    for (int i = 0; i < count; i++) {
        strings_add(paths, "%s%s%s", folder, ends_with(folder, "/") ? "" : "/", entries[i]->d_name);
        free(entries[i]);
    }
    return count >= 0;
}

// The folder's NAME/NAME.mtx, or NULL. The real path gives the folder's name even where the user typed ".".
static const char *find_main_matrix(const char *folder, const Strings *paths) {
    SCOPED_FREE char *real = realpath(folder, NULL);
    for (size_t i = 0; real && i < paths->count; i++) {
        SCOPED_FREE char *path = xformat("%s/%s", real, base_name(paths->items[i]));
        if (is_main_matrix(path) || is_main_matrix(paths->items[i]))
            return paths->items[i];
    }
    return NULL;
}

static bool describes_any(const char *path, const Strings *graphs) {
    for (size_t i = 0; i < graphs->count; i++)
        if (describes_graph(path, graphs->items[i]))
            return true;
    return false;
}

static bool first_visit(Walk *walk, const char *folder) {
    struct stat status = {0};
    stat(folder, &status);
    SCOPED_FREE char *identity = xformat("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    size_t known = walk->folders.list.count;
    return names_add(&walk->folders, identity) == known;
}

static void visit_folder(Walk *walk, const char *folder, Strings *subfolders) {
    SCOPED(strings_free) Strings paths = {0};
    if (!first_visit(walk, folder))
        return;
    if (!list_folder(folder, &paths))
        *PUSH(walk->found, walk->found_count) = (Found){xstrdup(folder), .unreadable_folder = true};
    const char *matrix = find_main_matrix(folder, &paths);
    SCOPED(strings_free) Strings graphs = {0};
    for (size_t i = 0; i < paths.count; i++)
        if (has_describing_files(paths.items[i]))
            strings_add(&graphs, "%s", paths.items[i]);
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        struct stat target, itself;
        if (is_hidden(path) || equal(base_name(path), "__MACOSX"))
            strings_add(&walk->inputs->not_data, "%s", path);
        else if (stat(path, &target) == 0 && S_ISDIR(target.st_mode))
            strings_add(lstat(path, &itself) == 0 && S_ISLNK(itself.st_mode) ? &walk->links : subfolders, "%s", path);
        else
            *PUSH(walk->found, walk->found_count) =
                (Found){xstrdup(path), (matrix && named_after(path, matrix)) || describes_any(path, &graphs)};
    }
}

static void visit_tree(Walk *walk, const char *root) {
    SCOPED(strings_free) Strings folders = {0};
    strings_add(&folders, "%s", root);
    for (size_t i = 0; i < folders.count; i++)
        visit_folder(walk, folders.items[i], &folders);
}

static void preview_found(size_t index, void *state) {
    const Walk *walk = state;
    Found *found = &walk->found[index];
    Preview preview = {0};
    found->data =
        found->unreadable_folder || (!found->companion && preview_file(found->path, &walk->inputs->options, &preview));
    found->companion |= preview.companion;
    found->format = preview.format;
    found->shape = preview.shape;
}

static int by_path(const void *a, const void *b) {
    return strcmp(((const Found *)a)->path, ((const Found *)b)->path);
}

static bool add_folder(Inputs *inputs, const char *root, Error *err) {
    Walk walk = {.inputs = inputs};
    visit_tree(&walk, root);
    for (size_t i = 0; i < walk.links.count; i++)
        visit_tree(&walk, walk.links.items[i]);
    if (walk.found)
        qsort(walk.found, walk.found_count, sizeof *walk.found, by_path);
    parallel_for(walk.found_count, preview_found, &walk);

    size_t datasets = 0;
    for (size_t i = 0; i < walk.found_count; i++) {
        const Found *found = &walk.found[i];
        const char *below = found->path + strlen(root);
        below += *below == '/';
        if (found->companion) {
            strings_add(&inputs->companions, "%s", found->path);
        } else if (!found->data) {
            strings_add(&inputs->not_data, "%s", found->path);
        } else {
            add_input(inputs, path_stem(*below ? below : root), found->path, found->format, found->shape);
            datasets++;
        }
        free(found->path);
    }
    free(walk.found);
    strings_free(&walk.links);
    names_free(&walk.folders);
    return datasets > 0 ||
           FAIL(err, "%s holds no matrix or graph; name one of its files to learn why it is not taken for one", root);
}

bool inputs_add(Inputs *inputs, const char *operand, Error *err) {
    if (starts_with(operand, GENERATOR_PREFIX))
        return add_generator(inputs, operand, operand, err);
    if (*operand == '@')
        return add_suite(inputs, operand, err);
    struct stat status;
    if (stat(operand, &status) == 0 && S_ISDIR(status.st_mode))
        return add_folder(inputs, operand, err);
    Preview preview;
    preview_file(operand, &inputs->options, &preview);
    add_input(inputs, path_stem(base_name(operand)), operand, preview.format, preview.shape);
    return true;
}

void inputs_free(Inputs *inputs) {
    for (size_t i = 0; i < inputs->count; i++) {
        free(inputs->items[i].name);
        free(inputs->items[i].source);
    }
    free(inputs->items);
    names_free(&inputs->known);
    strings_free(&inputs->not_data);
    strings_free(&inputs->companions);
    *inputs = (Inputs){0};
}
