#include "textflag.h"

// Both loops keep in DI the next free position, in SI the next values, in CX their end, and in R8 the
// table of positions. Y0 is low and Y1 is span, both with the sign bit flipped, as AVX2 compares only
// signed integers. Y2 has the number of the round's first value in each lane, and Y3 has 8.
#define SETUP \
	MOVQ rows+0(FP), DI \
	MOVQ values+8(FP), SI \
	MOVQ n+16(FP), CX \
	LEAQ (SI)(CX*8), CX \
	MOVQ positions+40(FP), R8 \
	MOVQ low+24(FP), AX \
	BTCQ $63, AX \
	VMOVQ AX, X0 \
	VPBROADCASTQ X0, Y0 \
	MOVQ span+32(FP), AX \
	BTCQ $63, AX \
	VMOVQ AX, X1 \
	VPBROADCASTQ X1, Y1 \
	VPXOR Y2, Y2, Y2 \
	MOVQ $8, AX \
	VMOVQ AX, X3 \
	VPBROADCASTD X3, Y3

// OUTSIDE sets AX to the mask of the eight values that are out of range.
#define OUTSIDE \
	VMOVDQU (SI), Y4 \
	VMOVDQU 32(SI), Y5 \
	VPSUBQ Y0, Y4, Y4 \
	VPSUBQ Y0, Y5, Y5 \
	VPCMPGTQ Y1, Y4, Y6 \
	VPCMPGTQ Y1, Y5, Y7 \
	VMOVMSKPD Y6, AX \
	VMOVMSKPD Y7, BX \
	SHLL $4, BX \
	ORL BX, AX

// KEEP appends the positions of the lanes in the mask AX, and goes on to the next eight values.
#define KEEP \
	VPMOVZXBD (R8)(AX*8), Y4 \
	VPADDD Y2, Y4, Y4 \
	VMOVDQU Y4, (DI) \
	POPCNTL AX, AX \
	LEAQ (DI)(AX*4), DI \
	VPADDD Y3, Y2, Y2 \
	ADDQ $64, SI

// func selectRangeAVX2(rows *int32, values *int64, n int, low int64, span uint64, positions *[256]uint64) int
TEXT ·selectRangeAVX2(SB), NOSPLIT, $0-56
	SETUP

loop:
	OUTSIDE
	XORL $255, AX
	KEEP
	CMPQ SI, CX
	JB   loop
	SUBQ rows+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+48(FP)
	VZEROUPPER
	RET

// MEMBER adds to the mask AX whether the value at an offset is in the bitmap R9. R10 is low, and R11 is
// span+1, whose bit is 0. The lanes go from the last to the first.
#define MEMBER(offset) \
	MOVQ offset(SI), BX \
	SUBQ R10, BX \
	CMPQ BX, R11 \
	CMOVQHI R11, BX \
	MOVQ BX, DX \
	SHRQ $6, DX \
	MOVQ (R9)(DX*8), DX \
	BTQ BX, DX \
	ADCL AX, AX

// func selectMembersAVX2(rows *int32, values *int64, n int, low int64, span uint64, positions *[256]uint64, bitmap *uint64) int
TEXT ·selectMembersAVX2(SB), NOSPLIT, $0-64
	SETUP
	MOVQ bitmap+48(FP), R9
	MOVQ low+24(FP), R10
	MOVQ span+32(FP), R11
	INCQ R11

loop:
	XORL AX, AX
	MEMBER(56)
	MEMBER(48)
	MEMBER(40)
	MEMBER(32)
	MEMBER(24)
	MEMBER(16)
	MEMBER(8)
	MEMBER(0)
	KEEP
	CMPQ SI, CX
	JB   loop
	SUBQ rows+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+56(FP)
	VZEROUPPER
	RET

// Byte i of the spreading pattern picks byte i/8 of a word, and that of the testing pattern has bit i%8.
DATA spreading<>+0(SB)/8, $0x0000000000000000
DATA spreading<>+8(SB)/8, $0x0101010101010101
DATA spreading<>+16(SB)/8, $0x0202020202020202
DATA spreading<>+24(SB)/8, $0x0303030303030303
GLOBL spreading<>(SB), RODATA|NOPTR, $32

// func expandBitsAVX2(mask *bool, bitmap *byte, n int)
TEXT ·expandBitsAVX2(SB), NOSPLIT, $0-24
	MOVQ mask+0(FP), DI
	MOVQ bitmap+8(FP), SI
	MOVQ n+16(FP), CX
	VMOVDQU spreading<>(SB), Y0
	MOVQ $0x8040201008040201, AX
	VMOVQ AX, X1
	VPBROADCASTQ X1, Y1
	VPBROADCASTQ spreading<>+8(SB), Y2

loop:
	VPBROADCASTD (SI), Y3
	VPSHUFB Y0, Y3, Y3
	VPAND Y1, Y3, Y3
	VPMINUB Y2, Y3, Y3
	VMOVDQU Y3, (DI)
	ADDQ $4, SI
	ADDQ $32, DI
	SUBQ $32, CX
	JNZ  loop
	VZEROUPPER
	RET
