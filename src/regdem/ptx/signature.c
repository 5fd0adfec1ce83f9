#include "regdem/ptx/signature.h"

#include "base/names.h"
#include "regdem/ptx/module.h"

#include <stdio.h>

enum { MAX_PARAMETER_BYTES = 32764 }; // CUDA's limit for all of a kernel's parameters

static bool read_parameters(const Token **cursor, Signature *signature, Error *err) {
    const Token *at = *cursor;
    if (!token_is(at, "("))
        return true;
    for (at++; !token_is(at, ")"); at += token_is(at, ",")) {
        PtxVariable variable = {0};
        if (!variable_read(&at, &variable, err))
            return false;
        if (variable.bytes > MAX_PARAMETER_BYTES || variable.alignment > MAX_PARAMETER_BYTES)
            return REFUSE(err, variable.name, "the parameter %.*s is too large", TOKEN_TEXT(variable.name));
        Parameter *parameter = PUSH(signature->parameters, signature->parameter_count);
        *parameter =
            (Parameter){token_copy(variable.name), "b64",           (int)variable.bytes, (int)variable.alignment,
                        variable.aggregate,        variable.pointer};
        if (variable.type)
            snprintf(parameter->type, sizeof parameter->type, "%.*s", variable.type->length - 1,
                     variable.type->text + 1);
    }
    *cursor = at + 1;
    return true;
}

static void read_bounds(const Token *at, const Token *end, Signature *signature) {
    for (int64_t number; at < end; at++) {
        if (token_is_any(at, ".minnctapersm .maxnreg") && token_integer(at + 1, &number))
            *(token_is(at, ".maxnreg") ? &signature->max_registers : &signature->min_blocks) = (int)MIN(number, 1024);
        if (!token_is_any(at, ".reqntid .maxntid"))
            continue;
        int shape[3] = {1, 1, 1};
        int64_t extent;
        for (int i = 0; i < 3 && (i == 0 || token_is(at + 2 * i, ",")) && token_integer(at + 2 * i + 1, &extent); i++) {
            shape[i] = (int)MIN(extent, 1024);
            if (!token_is(at + 2 * i + 2, ","))
                break;
        }
        if (token_is(at, ".reqntid"))
            memcpy(signature->required_block, shape, sizeof shape);
        else
            signature->max_threads = shape[0] * shape[1] * shape[2];
    }
}

// Compilers load a pointer with `ld.param REG, [NAME]`, and then convert REG with cvta or use it as an address.
static void find_pointers(const PtxFunction *entry, Signature *signature) {
    SCOPED(names_free) Names parameters = {0}, holders = {0};
    SCOPED_FREE size_t *held = NULL;
    size_t held_count = 0;
    for (size_t i = 0; i < signature->parameter_count; i++)
        names_add(&parameters, signature->parameters[i].name);
    for (const Token *at = entry->open + 1, *statement = at; at < entry->close; at++) {
        if (token_is(at, ";") || token_is_any(at, "ld cvta"))
            statement = at;
        if (at->kind != TOKEN_NAME)
            continue;
        SCOPED_FREE char *name = token_copy(at);
        ptrdiff_t parameter = names_find(&parameters, name), holder = names_find(&holders, name);
        if (parameter >= 0 && token_is(statement, "ld") && signature->parameters[parameter].bytes == 8 &&
            !signature->parameters[parameter].aggregate) {
            SCOPED_FREE char *destination = token_copy(at - 3);
            if (names_add(&holders, destination) == held_count)
                *PUSH(held, held_count) = (size_t)parameter;
        } else if (holder >= 0 && (token_is(statement, "cvta") || token_is(at - 1, "["))) {
            signature->parameters[held[holder]].pointer = true;
        }
    }
}

static bool is_used(const PtxModule *module, const PtxVariable *variable) {
    const Token *name = variable->name;
    for (const Token *at = name + 1; at < module->end; at++)
        if (at->length == name->length && memcmp(at->text, name->text, (size_t)name->length) == 0)
            return true;
    return false;
}

bool signatures_read(const char *ptx, Signatures *signatures, Error *err) {
    SCOPED(module_free) PtxModule module = {0};
    bool ok = module_read(ptx, &module, err);
    for (size_t i = 0; ok && i < module.entry_count; i++) {
        const PtxFunction *entry = &module.entries[i];
        Signature *signature = PUSH(signatures->kernels, signatures->kernel_count);
        *signature = (Signature){.name = token_copy(entry->name), .uses_dynamic_shared = module.dynamic_alignment > 0};
        const Token *at = entry->name + 1;
        ok = read_parameters(&at, signature, err);
        read_bounds(at, entry->open, signature);
        find_pointers(entry, signature);
    }
    for (size_t i = 0; ok && i < module.constant_count + module.global_count; i++) {
        const PtxVariable *variable =
            i < module.constant_count ? &module.constants[i] : &module.globals[i - module.constant_count];
        *PUSH(signatures->constants, signatures->variable_count) =
            (ConstantSymbol){token_copy(variable->name), variable->bytes, is_used(&module, variable)};
        signatures->constant_count = module.constant_count;
    }
    if (!ok)
        err->kind = ERROR_FAILED;
    return ok;
}

void signatures_free(Signatures *signatures) {
    for (size_t i = 0; i < signatures->kernel_count; i++) {
        Signature *signature = &signatures->kernels[i];
        for (size_t j = 0; j < signature->parameter_count; j++)
            free(signature->parameters[j].name);
        free(signature->parameters);
        free(signature->name);
    }
    for (size_t i = 0; i < signatures->variable_count; i++)
        free(signatures->constants[i].name);
    free(signatures->kernels);
    free(signatures->constants);
    *signatures = (Signatures){0};
}

const Signature *signature_named(const Signatures *signatures, const char *kernel) {
    for (size_t i = 0; i < signatures->kernel_count; i++)
        if (equal(signatures->kernels[i].name, kernel))
            return &signatures->kernels[i];
    return NULL;
}
