/* Looks through the symbols of each shared library, before any of its code runs. The runner cannot,
 * as it knows neither which libraries will be loaded nor where. */
#include "tool.h"

/* Valgrind lists a library's symbols, but not in the headers that it installs. */
extern Int VG_(DebugInfo_syms_howmany)(const DebugInfo *);
extern void VG_(DebugInfo_syms_getidx)(const DebugInfo *, Int index, Addr *address, UInt *size,
                                       const HChar **name, const HChar ***aliases, Bool *is_code,
                                       Bool *is_indirect, Bool *is_global);

enum { MOST_LIBRARIES = 1024, SMALLEST_NAMED = 256 };

struct symbol {
    Addr address;
    UInt size;
    const HChar *name, **aliases, *library;
    Bool is_code, is_indirect;
};

/* `sum` means sum, sum@@VERSION and sum(int). */
static Bool means(const HChar *typed, const HChar *name) {
    SizeT length = VG_(strlen)(typed);
    return VG_STREQN(length, typed, name) && (!name[length] || VG_(strchr)("@(", name[length]));
}

static Bool has_name(const struct symbol *s, const HChar *typed) {
    for (const HChar **alias = s->aliases; alias && *alias; alias++)
        if (means(typed, *alias))
            return True;
    return means(typed, s->name);
}

static void take_function(const struct symbol *s) {
    const HChar *typed = options.library_function;
    Bool is_cpp = VG_STREQN(2, s->name, "_Z");
    if (!has_name(s, typed) && !(is_cpp && means(typed, function_at(s->address))))
        return;
    /* The address of such a symbol is that of the code which chooses the function. */
    *notice_counter(s->is_indirect ? "indirect-function" : "library-function", s->library) += 1;
    if (!s->is_indirect && options.functions < MOST_FUNCTIONS)
        options.function[options.functions++] = s->address;
}

static void take_variable(const struct symbol *s) {
    const HChar *name = options.library_data && s->size >= SMALLEST_NAMED ? s->name : NULL;
    for (Int i = 0; i < options.library_variables; i++)
        if (has_name(s, options.library_variable[i]))
            name = options.library_variable[i];
    if (!name)
        return;
    HChar label[LONGEST_DATA_NAME];
    VG_(snprintf)(label, sizeof label, "%s (%s)", name, s->library);
    mappings_announce(MAPPED_FILE, s->address, s->size, label);
}

void libraries_meet(Addr code) {
    static const DebugInfo *seen[MOST_LIBRARIES];
    static UInt count;
    if (!options.library_data && !options.library_function && !options.library_variables)
        return;
    const DebugInfo *library = VG_(find_DebugInfo)(VG_(current_DiEpoch)(), code);
    for (UInt i = 0; i < count; i++)
        if (seen[i] == library)
            return;
    if (!library || count == MOST_LIBRARIES)
        return;
    const HChar *path = VG_(DebugInfo_get_filename)(seen[count++] = library);
    for (Int i = 0; mappings_is_library(path) && i < VG_(DebugInfo_syms_howmany)(library); i++) {
        struct symbol s = {.library = VG_(basename)(path)};
        VG_(DebugInfo_syms_getidx)(library, i, &s.address, &s.size, &s.name, &s.aliases, &s.is_code,
                                   &s.is_indirect, NULL);
        if (!s.is_code)
            take_variable(&s);
        else if (options.library_function)
            take_function(&s);
    }
}
