#include "src/patch/entries.h"

#include "src/base/memory.h"
#include "src/base/startup.h"
#include "src/base/string.h"
#include "src/base/sys.h"
#include "src/patch/hooks.h"
#include "src/objects/symbols.h"
#include "src/setup/settings.h"
#include "src/arch/patch.h"

enum {
	CHOICES_MAX = 32,
	RADIX_BITS = 8,
	PREFETCH_AHEAD = 8,
};

/* Something that names an address in the code. */
struct mention {
	uint32_t offset;      /* from the start of the code */
	uint32_t symbol : 24; /* in .dynsym */
	uint32_t hook : 8;
};

struct search {
	struct object *object;
	struct mention *mentions;
	size_t count, capacity;
	struct probe_set *set;
};

static void mention(struct search *search, uintptr_t address, size_t symbol, unsigned hook)
{
	if (range_holds(search->object->code, address) && search->count < search->capacity)
		search->mentions[search->count++] =
		        (struct mention){ (uint32_t)(address - search->object->code.start), symbol, hook };
}

/* An IFUNC's body is chosen during relocation, when it is too late to patch: take all that it might be. */
static void mention_choices(struct search *search, size_t symbol)
{
	struct object *object = search->object;
	uintptr_t resolver = object->bias + object->dynamic_symbols.symbols[symbol].st_value;
	static uintptr_t choices[CHOICES_MAX];
	struct eh_fde fde;

	if (!eh_frame_find(&object->frames, resolver, &fde) ||
	    fde.end > object_segment_at(object, resolver, PF_R | PF_X).end)
		return;
	for (size_t i = arch_resolver_choices(resolver, fde.end, choices, CHOICES_MAX); i-- > 0;)
		if (eh_frame_find(&object->frames, choices[i], &fde) && fde.start == choices[i])
			mention(search, choices[i], symbol, 0);
}

static bool is_ifunc(const Elf64_Sym *symbol)
{
	return ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC && symbol->st_shndx != SHN_UNDEF;
}

static void mention_symbols(struct search *search)
{
	struct object *object = search->object;

	for (size_t i = 1, count = symbol_count(object); i < count; i++) {
		const Elf64_Sym *symbol = &object->dynamic_symbols.symbols[i];

		if (is_ifunc(symbol))
			mention_choices(search, i);
		else if (symbol->st_shndx != SHN_UNDEF && symbol->st_shndx != SHN_ABS &&
		         ELF64_ST_TYPE(symbol->st_info) != STT_TLS)
			mention(search, object->bias + symbol->st_value, i, 0);
	}
}

static void mention_hooks(struct search *search)
{
	struct object *object = search->object;

	for (unsigned hook = 1; hook < hook_count; hook++) {
		const Elf64_Sym *symbol = hook_symbol(object, hook);

		if (symbol)
			mention(search, object->bias + symbol->st_value,
			        (size_t)(symbol - object->dynamic_symbols.symbols), hook);
	}
}

/* A radix sort, which uses the room after the mentions. */
static void sort_mentions(struct search *search)
{
	static uint32_t starts[1 << RADIX_BITS];
	const uint32_t mask = ARRAY_SIZE(starts) - 1;
	struct mention *from = search->mentions, *to = from + search->count;
	size_t span = search->object->code.end - search->object->code.start;

	for (unsigned shift = 0; span >> shift; shift += RADIX_BITS) {
		memset(starts, 0, sizeof starts);
		for (size_t i = 0; i < search->count; i++)
			starts[from[i].offset >> shift & mask]++;
		for (uint32_t digit = 0, sum = 0; digit <= mask; digit++) {
			sum += starts[digit];
			starts[digit] = sum - starts[digit];
		}
		for (size_t i = 0; i < search->count; i++)
			to[starts[from[i].offset >> shift & mask]++] = from[i];
		search->mentions = to;
		to = from;
		from = search->mentions;
	}
}

static enum verdict judge(const char *name, enum verdict so_far)
{
	enum verdict verdict = settings_judge_function(name);

	return verdict > so_far ? verdict : so_far;
}

bool entry_is_chosen(struct object *object, uintptr_t address, const char *alias)
{
	struct symbol_search search = { .object = object, .address = address };
	enum verdict verdict = VERDICT_UNMATCHED;
	bool named = alias;

	if (!settings.functions)
		return true;
	for (const Elf64_Sym *symbol; (symbol = symbol_next(&search)); named = true)
		verdict = judge(symbol_name(search.table, symbol), verdict);
	if (alias || !named)
		verdict = judge(alias ? alias : "", verdict);
	return verdict == VERDICT_CHOSEN;
}

/* Whether the frame at the FDE's start is that of a function just called. That of most cold parts is not. */
static bool starts_as_function(const struct object *object, const struct eh_fde *fde)
{
	static struct eh_walk walk;

	if (fde->signal_frame || !eh_walk_start(&walk, &object->frames, fde) ||
	    !eh_walk_to(&walk, fde->start))
		return false;
	return arch_row_is_entry(&walk.row, fde->return_register);
}

static void describe_hidden(struct object *object, struct probe *probe, const struct eh_fde *fde)
{
	struct symbol_search search = { .object = object,
		                        .address = probe->address,
		                        .table = &object->file_symbols };
	const Elf64_Sym *symbol = symbol_next(&search);

	if (object_plt_at(object, probe->address) || !starts_as_function(object, fde) ||
	    (symbol && strstr(symbol_name(search.table, symbol), ".cold")))
		return;
	probe->flags = PROBE_COUNTED | (symbol ? PROBE_NAMED : 0);
}

static void add_mention(const struct object *object, struct probe *probe, struct mention mention,
                        bool counting)
{
	const Elf64_Sym *symbol = &object->dynamic_symbols.symbols[mention.symbol];

	if (mention.hook)
		probe->hook = mention.hook;
	if (symbol_is_function(symbol))
		probe->name = symbol->st_name;
	if (is_ifunc(symbol) && !probe->alias)
		probe->alias = symbol->st_name;
	if (symbol_is_function(symbol))
		probe->size = (uint32_t)larger(probe->size, smaller(symbol->st_size, UINT32_MAX));
	if (is_ifunc(symbol) || symbol_is_function(symbol))
		probe->flags |= PROBE_EXPORTED | PROBE_NAMED | (counting ? PROBE_COUNTED : 0);
}

/* Sets the reason of a probe that is not to be patched, or cannot be whatever its code is. */
static void rule_out(struct object *object, struct probe *probe, bool has_fde, uintptr_t limit)
{
	struct address_range segment = object_segment_at(object, probe->address, PF_R | PF_X);
	const char *alias = probe->alias ? object->dynamic_symbols.strings + probe->alias : NULL;

	if (probe->flags & PROBE_COUNTED && !entry_is_chosen(object, probe->address, alias)) {
		probe->flags &= ~PROBE_COUNTED;
		probe->reason = SP_FUNCTION_NOT_CHOSEN;
		if (!probe->hook)
			return;
	}
	/* Code without an FDE, among code with them, may be generated: V8 copies its own elsewhere. */
	if (!probe->size || probe->address + probe->size > segment.end ||
	    (!has_fde && !object_built_without_frames(object))) {
		probe->reason = SP_UNKNOWN_BOUNDS;
		probe->size = (uint32_t)smaller(probe->size, limit - probe->address);
		return;
	}
	probe->room = (uint32_t)(smaller(limit, segment.end) - probe->address);
}

static uintptr_t mention_address(const struct search *search, size_t index)
{
	return index < search->count ? search->object->code.start + search->mentions[index].offset
	                             : UINTPTR_MAX;
}

static uintptr_t fde_address(const struct eh_frame *frames, size_t index)
{
	return index < frames->count ? eh_frame_code_at(frames, index) : UINTPTR_MAX;
}

/* Walks the mentions and the FDEs together, in the order of their addresses. */
static void make_probes(struct search *search, bool counting)
{
	struct object *object = search->object;
	const struct eh_frame *frames = &object->frames;
	bool hidden_too = counting && settings.scope == SP_SCOPE_ALL;
	size_t next_mention = 0, next_fde = 0;
	uintptr_t program_entry = startup_value(AT_ENTRY);

	while (next_mention < search->count || (hidden_too && next_fde < frames->count)) {
		struct probe probe = { .address = mention_address(search, next_mention) };
		struct eh_fde fde;

		if (next_mention + PREFETCH_AHEAD < search->count)
			__builtin_prefetch(
			        &object->dynamic_symbols
			                 .symbols[search->mentions[next_mention + PREFETCH_AHEAD].symbol]);
		if (hidden_too)
			probe.address = smaller(probe.address, fde_address(frames, next_fde));
		else if (!counting)
			next_fde = eh_frame_rank(frames, probe.address - 1);
		for (; mention_address(search, next_mention) == probe.address; next_mention++)
			add_mention(object, &probe, search->mentions[next_mention], counting);
		while (fde_address(frames, next_fde) <= probe.address)
			next_fde++;

		bool has_fde = next_fde && fde_address(frames, next_fde - 1) == probe.address;

		if (has_fde && !probe.size && eh_frame_fde_at(frames, next_fde - 1, &fde)) {
			probe.size = (uint32_t)(fde.end - fde.start);
			if (!probe.flags && hidden_too && range_holds(object->code, probe.address))
				describe_hidden(object, &probe, &fde);
		}
		/* Nothing calls the program's entry point, and argc lies where a return address would. */
		if (!probe.flags || probe.address == program_entry)
			continue;
		rule_out(object, &probe, has_fde,
		         smaller(mention_address(search, next_mention), fde_address(frames, next_fde)));
		search->set->probes[search->set->count++] = probe;
	}
}

static struct probe_set *new_set(struct object *object, size_t capacity)
{
	size_t directory_size = round_up(probe_directory_size(object), sizeof(uintptr_t));
	size_t size = sizeof(struct probe_set) + directory_size + capacity * sizeof(struct probe);
	struct probe_set *set = memory_map_packed(size);

	if (set)
		*set = (struct probe_set){ .object = object,
			                   .directory = (uint32_t *)(set + 1),
			                   .probes = (struct probe *)((char *)(set + 1) + directory_size),
			                   .mapped_size = size };
	return set;
}

struct probe_set *entries_find(struct object *object, bool counting)
{
	struct search search = { .object = object, .capacity = hook_count };

	if (object->code.end - object->code.start > INT32_MAX || (counting && symbol_count(object) >> 24))
		return NULL;
	for (size_t i = 1; counting && i < symbol_count(object); i++)
		search.capacity += is_ifunc(&object->dynamic_symbols.symbols[i]) ? CHOICES_MAX : 1;
	search.mentions = memory_scratch(2 * search.capacity * sizeof(struct mention));
	if (!search.mentions)
		return NULL;
	if (counting)
		mention_symbols(&search);
	if (hooks_belong_in(object))
		mention_hooks(&search);
	sort_mentions(&search);
	search.set = new_set(object,
	                     search.count +
	                             (counting && settings.scope == SP_SCOPE_ALL ? object->frames.count : 0));
	if (!search.set)
		return NULL;
	memory_populate((uintptr_t)search.set, (uintptr_t)(search.set->probes + search.count));
	make_probes(&search, counting);
	probe_write_directory(search.set);
	return search.set;
}
