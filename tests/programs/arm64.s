// Never run: the test builds the stack that `start` would have when `leaf` is reached.
	.text
	.macro function name
	.globl \name
	.type \name, %function
\name:
	.endm

	function leaf
	.cfi_startproc
in_leaf:
	ret
	.cfi_endproc

	function signed
	.cfi_startproc
	paciasp
	.cfi_negate_ra_state
	sub sp, sp, 48
	.cfi_def_cfa_offset 48
	str x30, [sp, 24]
	.cfi_offset x30, -24
	bl leaf
after_leaf:
	ret
	.cfi_endproc

	function framed
	.cfi_startproc
	stp x29, x30, [sp, -32]!
	mov x29, sp
	.cfi_def_cfa x29, 32
	.cfi_offset x29, -32
	.cfi_offset x30, -24
	sub sp, sp, 64
	bl signed
after_signed:
	ret
	.cfi_endproc

	function undescribed
	stp x29, x30, [sp, -16]!
	mov x29, sp
	bl framed
after_framed:
	ret

	function start
	.cfi_startproc
	.cfi_undefined x30
	bl undescribed
after_undescribed:
	bl puts
	.cfi_endproc
