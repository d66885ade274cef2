#include "go_asm.h"
#include "textflag.h"

// noNulls stands in for the mask of a column that has none.
GLOBL noNulls<>(SB), RODATA|NOPTR, $16

DATA counting<>+0(SB)/8, $0x0706050403020100
DATA counting<>+8(SB)/8, $0x0F0E0D0C0B0A0908
GLOBL counting<>(SB), RODATA|NOPTR, $16

// OPEN prepares to read the Column at AX: SI has its words, DX its mask and R8 the mask's stride.
// K1 is all ones for floats. Z20 is zero, Z21 all bits but the sign, Z22 infinity, and Z23 NaN's order.
#define OPEN \
	MOVQ         Column_Words(AX), SI;     \
	MOVQ         Column_Nulls(AX), DX;     \
	MOVQ         $8, R8;                   \
	LEAQ         noNulls<>(SB), R9;        \
	MOVQ         Column_Nulls+8(AX), R10;  \
	TESTQ        R10, R10;                 \
	CMOVQEQ      R9, DX;                   \
	CMOVQEQ      R10, R8;                  \
	MOVBLZX      Column_Float(AX), R9;     \
	NEGL         R9;                       \
	KMOVB        R9, K1;                   \
	VPXORQ       Z20, Z20, Z20;            \
	MOVQ         $0x7FFFFFFFFFFFFFFF, R9;  \
	VPBROADCASTQ R9, Z21;                  \
	MOVQ         $0x7FF0000000000000, R9;  \
	VPBROADCASTQ R9, Z22;                  \
	INCQ         R9;                       \
	VPBROADCASTQ R9, Z23

// LOAD reads the orders of eight rows into Z, and which are not NULL into K. Z2 gets the mask.
#define LOAD(words, nulls, Z, K) \
	VMOVDQU64 words, Z;            \
	VPANDQ    Z21, Z, Z1;          \
	VPCMPQ    $1, Z20, Z, K1, K2;  \
	VPSUBQ    Z1, Z20, K2, Z;      \
	VPCMPQ    $6, Z22, Z1, K1, K2; \
	VMOVDQA64 Z23, K2, Z;          \
	VPMOVZXBQ nulls, Z2;           \
	VPTESTNMQ Z2, Z2, K

#define NEXT \
	ADDQ $64, SI; \
	ADDQ R8, DX;  \
	SUBQ $8, CX

TEXT ·rangeLanes(SB), NOSPLIT, $0-24
	MOVQ       c+0(FP), AX
	MOVQ       n+8(FP), CX
	MOVQ       found+16(FP), DI
	OPEN
	VMOVDQA64  Z21, Z3
	VMOVDQA64  Z21, Z4
	VPTERNLOGQ $0x0F, Z4, Z4, Z4 // not
	VPXORQ     Z5, Z5, Z5

loop:
	LOAD((SI), (DX), Z0, K3)
	VPMINSQ Z0, Z3, K3, Z3
	VPMAXSQ Z0, Z4, K3, Z4
	VPORQ   Z2, Z5, Z5
	NEXT
	JNZ     loop
	VMOVDQU64 Z3, (DI)
	VMOVDQU64 Z4, 64(DI)
	VMOVDQU64 Z5, 128(DI)
	VZEROUPPER
	RET

TEXT ·packLanes(SB), NOSPLIT, $0-32
	MOVQ         c+0(FP), AX
	MOVQ         n+8(FP), CX
	MOVQ         words+16(FP), DI
	MOVQ         f+24(FP), BX
	OPEN
	VPBROADCASTQ Field_Flip(BX), Z3
	VPBROADCASTQ Field_Base(BX), Z4
	VPBROADCASTQ Field_Right(BX), Z5
	VPBROADCASTQ Field_Left(BX), Z6
	VPBROADCASTQ Field_Null(BX), Z7
	VPBROADCASTQ Field_Value(BX), Z8

loop:
	PREFETCHT0 2048(SI)
	LOAD((SI), (DX), Z0, K3)
	VPXORQ    Z3, Z0, Z0
	VPSUBQ    Z4, Z0, Z0
	VPSRLVQ   Z5, Z0, Z0
	VPSLLVQ   Z6, Z0, Z0
	VMOVDQA64 Z7, Z1
	VPORQ     Z8, Z0, K3, Z1
	VPORQ     (DI), Z1, Z1
	VMOVDQU64 Z1, (DI)
	ADDQ      $64, DI
	NEXT
	JNZ       loop
	VZEROUPPER
	RET

TEXT ·changeLanes(SB), NOSPLIT, $0-24
	MOVQ         c+0(FP), AX
	MOVQ         n+8(FP), CX
	MOVQ         changes+16(FP), DI
	OPEN
	MOVL         $1, R9
	VPBROADCASTB R9, X4

loop:
	LOAD((SI), (DX), Z0, K3)
	LOAD(8(SI), 1(DX), Z3, K4)
	VPCMPQ     $4, Z0, Z3, K4, K2
	KXORB      K3, K4, K3
	KORB       K2, K3, K2
	VMOVQ      (DI), X0
	VMOVDQU8   X4, K2, X0
	VMOVQ      X0, (DI)
	ADDQ       $8, DI
	NEXT
	JNZ        loop
	VZEROUPPER
	RET

TEXT ·countLanes(SB), NOSPLIT, $0-16
	MOVQ         words+0(FP), DI
	MOVQ         n+8(FP), CX
	VPMOVZXBQ    counting<>(SB), Z0
	MOVL         $8, AX
	VPBROADCASTQ AX, Z1

loop:
	VMOVDQU64 Z0, (DI)
	VPADDQ    Z1, Z0, Z0
	ADDQ      $64, DI
	SUBQ      $8, CX
	JNZ       loop
	VZEROUPPER
	RET

TEXT ·rampLanes(SB), NOSPLIT, $0-32
	MOVQ         dst+0(FP), DI
	MOVQ         n+8(FP), CX
	MOVL         first+16(FP), AX
	VPBROADCASTD AX, Z4
	MOVL         step+20(FP), AX
	VPBROADCASTD AX, Z1
	MOVL         low+24(FP), AX
	VPBROADCASTD AX, Z2
	MOVL         high+28(FP), AX
	VPBROADCASTD AX, Z3
	VPMOVZXBD    counting<>(SB), Z0
	VPMULLD      Z1, Z0, Z0
	VPADDD       Z4, Z0, Z0
	VPSLLD       $4, Z1, Z1

loop:
	VPMAXSD   Z2, Z0, Z4
	VPMINSD   Z3, Z4, Z4
	VMOVDQU32 Z4, (DI)
	VPADDD    Z1, Z0, Z0
	ADDQ      $64, DI
	SUBQ      $16, CX
	JNZ       loop
	VZEROUPPER
	RET

TEXT ·lowBitLanes(SB), NOSPLIT, $0-33
	MOVQ         dst+0(FP), DI
	MOVQ         words+8(FP), SI
	MOVQ         n+16(FP), CX
	MOVQ         mask+24(FP), AX
	VPBROADCASTQ AX, Z1
	KXORB        K1, K1, K1

loop:
	VMOVDQU64 (SI), Z0
	VPXORQ    8(SI), Z0, Z2
	VPCMPUQ   $2, Z1, Z2, K2
	KORB      K2, K1, K1
	VPANDQ    Z1, Z0, Z0
	VPMOVQD   Z0, Y0
	VMOVDQU   Y0, (DI)
	ADDQ      $64, SI
	ADDQ      $32, DI
	SUBQ      $8, CX
	JNZ       loop
	KORTESTB  K1, K1
	SETNE     ret+32(FP)
	VZEROUPPER
	RET

// ascendingLanes stops at the first group of lanes in which a word is not below the next.
TEXT ·ascendingLanes(SB), NOSPLIT, $0-32
	MOVQ         words+0(FP), SI
	MOVQ         n+8(FP), CX
	MOVQ         flip+16(FP), AX
	VPBROADCASTQ AX, Z2
	XORL         AX, AX

loop:
	VPXORQ    (SI)(AX*8), Z2, Z0
	VPXORQ    8(SI)(AX*8), Z2, Z1
	VPCMPUQ   $5, Z1, Z0, K1
	KMOVB     K1, BX
	TESTL     BX, BX
	JNZ       found
	ADDQ      $8, AX
	CMPQ      AX, CX
	JLT       loop
	JMP       done

found:
	BSFL BX, BX
	ADDQ BX, AX

done:
	MOVQ AX, ret+24(FP)
	VZEROUPPER
	RET

TEXT ·consecutiveLanes(SB), NOSPLIT, $0-17
	MOVQ       numbers+0(FP), SI
	MOVQ       n+8(FP), CX
	VPTERNLOGD $0xFF, Z1, Z1, Z1 // -1
	KXORW      K1, K1, K1

loop:
	VPADDD   4(SI), Z1, Z0
	VPCMPD   $4, (SI), Z0, K2
	KORW     K2, K1, K1
	ADDQ     $64, SI
	SUBQ     $16, CX
	JNZ      loop
	KORTESTW K1, K1
	SETEQ    ret+16(FP)
	VZEROUPPER
	RET

DATA interleaving<>+0(SB)/8, $0x0B030A0209010800
DATA interleaving<>+8(SB)/8, $0x0F070E060D050C04
GLOBL interleaving<>(SB), RODATA|NOPTR, $16

TEXT ·pairLanes(SB), NOSPLIT, $0-40
	MOVQ         c+0(FP), AX
	MOVQ         n+8(FP), CX
	MOVQ         dst+16(FP), DI
	OPEN
	MOVQ         weight+24(FP), AX
	VPBROADCASTQ AX, Z3
	MOVQ         null+32(FP), AX
	VPBROADCASTQ AX, Z4
	VPMOVZXBQ    interleaving<>+0(SB), Z5
	VPMOVZXBQ    interleaving<>+8(SB), Z6

loop:
	VPMOVZXBQ   (DX), Z2
	VPTESTNMQ   Z2, Z2, K3
	VPBLENDMQ   (SI), Z4, K3, Z0
	VMOVDQA64.Z Z3, K3, Z1
	VMOVDQA64   Z0, Z2
	VPERMT2Q    Z1, Z5, Z0
	VPERMT2Q    Z1, Z6, Z2
	VMOVDQU64   Z0, (DI)
	VMOVDQU64   Z2, 64(DI)
	ADDQ        $128, DI
	NEXT
	JNZ         loop
	VZEROUPPER
	RET

TEXT ·unpairLanes(SB), NOSPLIT, $0-33
	MOVQ         words+0(FP), DI
	MOVQ         nulls+8(FP), DX
	MOVQ         pairs+16(FP), SI
	MOVQ         n+24(FP), CX
	MOVL         $1, AX
	VPBROADCASTQ AX, Z4
	VPBROADCASTB AX, X3
	VPMOVZXBQ    counting<>(SB), Z5
	VPADDQ       Z5, Z5, Z5 // the even words
	VPADDQ       Z4, Z5, Z6 // the odd words
	KXORB        K1, K1, K1

loop:
	VMOVDQU64  (SI), Z0
	VMOVDQU64  64(SI), Z1
	VMOVDQA64  Z0, Z2
	VPERMT2Q   Z1, Z5, Z0
	VPERMT2Q   Z1, Z6, Z2
	VMOVDQU64  Z0, (DI)
	VPTESTNMQ  Z2, Z2, K2
	KORB       K2, K1, K1
	VMOVDQU8.Z X3, K2, X2
	VMOVQ      X2, (DX)
	ADDQ       $128, SI
	ADDQ       $64, DI
	ADDQ       $8, DX
	SUBQ       $8, CX
	JNZ        loop
	KORTESTB   K1, K1
	SETNE      ret+32(FP)
	VZEROUPPER
	RET

TEXT ·prefetch(SB), NOSPLIT, $0-16
	MOVQ start+0(FP), SI
	MOVQ bytes+8(FP), CX
	ADDQ SI, CX
	ANDQ $-64, SI

loop:
	PREFETCHT0 (SI)
	ADDQ       $64, SI
	CMPQ       SI, CX
	JCS        loop
	RET

// Each lane takes the eight bytes in which its value starts, and shifts the value down.
TEXT ·unpackLanes(SB), NOSPLIT, $0-24
	MOVQ         dst+0(FP), DI
	MOVQ         n+8(FP), R10
	MOVQ         p+16(FP), AX
	MOVQ         Packed_Data(AX), SI
	MOVQ         Packed_Width(AX), CX
	VPMOVZXBQ    counting<>(SB), Z0
	VPBROADCASTQ CX, Z1
	VPMULLQ      Z0, Z1, Z1
	VPBROADCASTQ Packed_Bit(AX), Z2
	VPADDQ       Z2, Z1, Z1              // each value's first bit
	MOVQ         $7, R9
	VPBROADCASTQ R9, Z2
	VPANDQ       Z1, Z2, Z2              // its place in a byte
	VPSRLQ       $3, Z1, Z1
	MOVQ         $0x0101010101010101, R9
	VPBROADCASTQ R9, Z3
	VPMULLQ      Z3, Z1, Z1
	VPBROADCASTQ counting<>(SB), Z3
	VPADDQ       Z3, Z1, Z1              // that byte and the next seven
	MOVQ         $1, R9
	SHLQ         CX, R9
	DECQ         R9
	VPBROADCASTQ R9, Z3                  // the mask
	VPBROADCASTQ Packed_Factor(AX), Z4
	VPBROADCASTQ Packed_Step(AX), Z5
	VPMULLQ      Z0, Z5, Z6
	VPBROADCASTQ Packed_Base(AX), Z7
	VPADDQ       Z7, Z6, Z6              // the line
	VPSLLQ       $3, Z5, Z5

unpack:
	VPERMB    (SI), Z1, Z0
	VPSRLVQ   Z2, Z0, Z0
	VPANDQ    Z3, Z0, Z0
	VPMULLQ   Z4, Z0, Z0
	VPADDQ    Z6, Z0, Z0
	VMOVDQU64 Z0, (DI)
	VPADDQ    Z5, Z6, Z6
	ADDQ      CX, SI
	ADDQ      $64, DI
	SUBQ      $8, R10
	JNZ       unpack
	VZEROUPPER
	RET
