#include "base/memo.h"

void memo_keep(struct memo *memo, struct memo_key key, struct span piece)
{
	if (piece.size > MEMO_LONGEST)
		return;
	if (memo->count >= MEMO_SLOTS / 2 || memo->used + piece.size > MEMO_POOL) {
		memset(memo->slots, 0, sizeof(memo->slots));
		memo->count = memo->used = 0;
	}
	*memo_slot(memo, key) = (struct memo_slot){
		.owner = key.owner,
		.value = key.value,
		.extra = key.extra,
		.offset = (uint32_t)memo->used,
		.size = (uint32_t)piece.size,
	};
	memcpy(memo->pool + memo->used, piece.data, piece.size);
	memo->used += piece.size;
	memo->count++;
}
