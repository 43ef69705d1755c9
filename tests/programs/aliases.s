# Several names for one address, and names without a size.
	.text
	.macro function name, binding, size=16
	\binding \name
	.type \name, @function
	.if \size
	.size \name, \size
	.endif
\name:
	.endm

	function weak_with_a_long_name, .weak
	function local_beats_weak, .local
	.skip 16
	function local_with_a_long_name, .local
	function global_beats_local, .globl
	.skip 16
	function __underscores_with_a_long_name, .globl
	function _fewer_underscores, .globl
	.skip 16
	function short, .globl
	function the_longer, .globl
	.skip 16
	function sized, .local
	.skip 32
	function unsized, .globl, 0
	.skip 48
label:
	.skip 16
	function camlList__map_$2b_12, .globl
	.skip 16
	function f, .globl
	.skip 16
	.section .note.GNU-stack, "", @progbits
