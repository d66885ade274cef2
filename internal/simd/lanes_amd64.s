#include "go_asm.h"
#include "textflag.h"

// noNulls stands in for the mask of a column that has none.
GLOBL noNulls<>(SB), RODATA|NOPTR, $8

DATA counting<>(SB)/8, $0x0706050403020100
GLOBL counting<>(SB), RODATA|NOPTR, $8

// SPLAT sets every word of Y to a constant. X is the lower half of Y.
#define SPLAT(constant, X, Y) \
	MOVQ         constant, R9; \
	VMOVQ        R9, X;        \
	VPBROADCASTQ X, Y

// OPEN prepares to read the Column at AX: SI has its words, DX its mask, R8 the mask's stride and
// R10 whether it holds floats. Y11 is zero, Y12 all bits but the sign, Y13 infinity, and Y14 NaN's order.
#define OPEN \
	MOVQ    Column_Words(AX), SI;         \
	MOVQ    Column_Nulls(AX), DX;         \
	MOVQ    $4, R8;                       \
	LEAQ    noNulls<>(SB), R9;            \
	MOVQ    Column_Nulls+8(AX), R10;      \
	TESTQ   R10, R10;                     \
	CMOVQEQ R9, DX;                       \
	CMOVQEQ R10, R8;                      \
	MOVBLZX Column_Float(AX), R10;        \
	VPXOR   Y11, Y11, Y11;                \
	SPLAT($0x7FFFFFFFFFFFFFFF, X12, Y12); \
	SPLAT($0x7FF0000000000000, X13, Y13); \
	SPLAT($0x7FF0000000000001, X14, Y14)

// ORDERS reads four words into Y, floats as by FloatOrder. It overwrites Y9 and Y10.
#define ORDERS(words, Y) \
	VMOVDQU   words, Y;      \
	TESTL     R10, R10;      \
	JEQ       7(PC);         \
	VPAND     Y12, Y, Y9;    \
	VPCMPGTQ  Y, Y11, Y10;   \
	VPXOR     Y10, Y9, Y;    \
	VPSUBQ    Y10, Y, Y;     \
	VPCMPGTQ  Y13, Y9, Y10;  \
	VPBLENDVB Y10, Y14, Y, Y

// NULLS sets all bits of those words of Y whose rows are NULL.
#define NULLS(nulls, Y) \
	VPMOVZXBQ nulls, Y; \
	VPSUBQ    Y, Y11, Y

// BOOLS turns the four low bits of R into four bools.
#define BOOLS(R) \
	IMULL $0x00204081, R; \
	ANDL  $0x01010101, R

// IF_PLAIN jumps for integers with no mask: the usual case, which earns a shorter loop.
#define IF_PLAIN(label) \
	MOVQ R8, R9;  \
	ORQ  R10, R9; \
	JEQ  label

#define NEXT \
	ADDQ $32, SI; \
	ADDQ R8, DX;  \
	SUBQ $4, CX

// LEAST and GREATEST leave their result in B, and EXCHANGE gives both. They overwrite Y2.
#define LEAST(A, B) \
	VPCMPGTQ  A, B, Y2; \
	VBLENDVPD Y2, A, B, B

#define GREATEST(A, B) \
	VPCMPGTQ  B, A, Y2; \
	VBLENDVPD Y2, A, B, B

#define EXCHANGE(A, B, Least, Greatest) \
	VPCMPGTQ  A, B, Y2;         \
	VBLENDVPD Y2, A, B, Least;  \
	VBLENDVPD Y2, B, A, Greatest

TEXT ·rangeLanes(SB), NOSPLIT, $0-24
	MOVQ    c+0(FP), AX
	MOVQ    n+8(FP), CX
	MOVQ    found+16(FP), DI
	OPEN
	VMOVDQA Y12, Y3
	SPLAT($0x8000000000000000, X4, Y4)
	VPXOR   Y5, Y5, Y5
	IF_PLAIN(plain)

loop:
	ORDERS((SI), Y0)
	NULLS((DX), Y1)
	VPOR      Y1, Y5, Y5
	VPCMPGTQ  Y0, Y3, Y2
	VPANDN    Y2, Y1, Y2
	VPBLENDVB Y2, Y0, Y3, Y3
	VPCMPGTQ  Y4, Y0, Y2
	VPANDN    Y2, Y1, Y2
	VPBLENDVB Y2, Y0, Y4, Y4
	NEXT
	JNZ       loop
	JMP       done

plain:
	// Each comparison with the bounds waits for the one before, so 16 words are first reduced among themselves.
	CMPQ    CX, $16
	JLE     rest
	VMOVDQU (SI), Y0
	VMOVDQU 32(SI), Y1
	VMOVDQU 64(SI), Y6
	VMOVDQU 96(SI), Y7
	EXCHANGE(Y0, Y1, Y8, Y9)
	EXCHANGE(Y6, Y7, Y0, Y1)
	LEAST(Y8, Y0)
	GREATEST(Y9, Y1)
	LEAST(Y0, Y3)
	GREATEST(Y1, Y4)
	ADDQ    $128, SI
	SUBQ    $16, CX
	JMP     plain

rest:
	VMOVDQU (SI), Y0
	LEAST(Y0, Y3)
	GREATEST(Y0, Y4)
	NEXT
	JNZ     rest

done:
	VMOVDQU Y3, (DI)
	VMOVDQU Y4, 32(DI)
	VMOVDQU Y5, 64(DI)
	VZEROUPPER
	RET

TEXT ·packLanes(SB), NOSPLIT, $0-32
	MOVQ         c+0(FP), AX
	MOVQ         n+8(FP), CX
	MOVQ         words+16(FP), DI
	MOVQ         f+24(FP), BX
	OPEN
	VPBROADCASTQ Field_Flip(BX), Y3
	VPBROADCASTQ Field_Base(BX), Y4
	VPBROADCASTQ Field_Right(BX), Y5
	VPBROADCASTQ Field_Left(BX), Y6
	VPBROADCASTQ Field_Null(BX), Y7
	VPBROADCASTQ Field_Value(BX), Y8
	IF_PLAIN(plain)

loop:
	PREFETCHT0 2048(SI)
	ORDERS((SI), Y0)
	NULLS((DX), Y1)
	VPXOR      Y3, Y0, Y0
	VPSUBQ     Y4, Y0, Y0
	VPSRLVQ    Y5, Y0, Y0
	VPSLLVQ    Y6, Y0, Y0
	VPOR       Y8, Y0, Y0
	VPBLENDVB  Y1, Y7, Y0, Y0
	VPOR       (DI), Y0, Y0
	VMOVDQU    Y0, (DI)
	ADDQ       $32, DI
	NEXT
	JNZ        loop
	VZEROUPPER
	RET

plain:
	PREFETCHT0 2048(SI)
	VPXOR      (SI), Y3, Y0
	VPSUBQ     Y4, Y0, Y0
	VPSRLQ     X5, Y0, Y0
	VPSLLQ     X6, Y0, Y0
	VPOR       Y8, Y0, Y0
	VPOR       (DI), Y0, Y0
	VMOVDQU    Y0, (DI)
	ADDQ       $32, DI
	NEXT
	JNZ        plain
	VZEROUPPER
	RET

TEXT ·extractLanes(SB), NOSPLIT, $0-40
	MOVQ         dst+0(FP), DI
	MOVQ         words+8(FP), SI
	MOVQ         n+16(FP), CX
	MOVQ         f+32(FP), BX
	VPBROADCASTQ mask+24(FP), Y2
	VPBROADCASTQ Field_Flip(BX), Y3
	VPBROADCASTQ Field_Base(BX), Y4
	VPBROADCASTQ Field_Left(BX), Y5

loop:
	VMOVDQU (SI), Y0
	VPSRLVQ Y5, Y0, Y0
	VPAND   Y2, Y0, Y0
	VPADDQ  Y4, Y0, Y0
	VPXOR   Y3, Y0, Y0
	VMOVDQU Y0, (DI)
	ADDQ    $32, SI
	ADDQ    $32, DI
	SUBQ    $4, CX
	JNZ     loop
	VZEROUPPER
	RET

TEXT ·extractBitLanes(SB), NOSPLIT, $0-32
	MOVQ  mask+0(FP), DI
	MOVQ  words+8(FP), SI
	MOVQ  n+16(FP), CX
	VMOVQ toSign+24(FP), X1

loop:
	VMOVDQU   (SI), Y0
	VPSLLQ    X1, Y0, Y0
	VMOVMSKPD Y0, AX
	BOOLS(AX)
	MOVL      AX, (DI)
	ADDQ      $32, SI
	ADDQ      $4, DI
	SUBQ      $4, CX
	JNZ       loop
	VZEROUPPER
	RET

TEXT ·changeLanes(SB), NOSPLIT, $0-24
	MOVQ c+0(FP), AX
	MOVQ n+8(FP), CX
	MOVQ changes+16(FP), DI
	OPEN
	IF_PLAIN(plain)

loop:
	ORDERS((SI), Y0)
	ORDERS(8(SI), Y1)
	NULLS((DX), Y2)
	NULLS(1(DX), Y3)
	VPCMPEQQ  Y0, Y1, Y0
	VPOR      Y3, Y0, Y0 // equal, or NULL
	VPXOR     Y2, Y3, Y2 // only one of the two is NULL
	VPANDN    Y0, Y2, Y0
	VMOVMSKPD Y0, AX
	XORL      $15, AX
	BOOLS(AX)
	ORL       AX, (DI)
	ADDQ      $4, DI
	NEXT
	JNZ       loop
	VZEROUPPER
	RET

plain:
	VMOVDQU   (SI), Y0
	VPCMPEQQ  8(SI), Y0, Y0
	VMOVMSKPD Y0, AX
	XORL      $15, AX
	BOOLS(AX)
	ORL       AX, (DI)
	ADDQ      $4, DI
	NEXT
	JNZ       plain
	VZEROUPPER
	RET

TEXT ·orShiftedLanes(SB), NOSPLIT, $0-32
	MOVQ  words+0(FP), DI
	MOVQ  numbers+8(FP), SI
	MOVQ  n+16(FP), CX
	VMOVQ shift+24(FP), X1
	XORL  AX, AX

loop:
	VPMOVSXDQ (SI)(AX*4), Y0
	VPSLLQ    X1, Y0, Y0
	VPOR      (DI)(AX*8), Y0, Y0
	VMOVDQU   Y0, (DI)(AX*8)
	ADDQ      $4, AX
	CMPQ      AX, CX
	JNE       loop
	VZEROUPPER
	RET

TEXT ·progressionLanes(SB), NOSPLIT, $0-32
	MOVQ         dst+0(FP), DI
	MOVQ         n+8(FP), CX
	MOVQ         start+16(FP), SI
	VMOVDQU      (SI), Y0
	VPBROADCASTQ stride+24(FP), Y1

loop:
	VMOVDQU Y0, (DI)
	VPADDQ  Y1, Y0, Y0
	ADDQ    $32, DI
	SUBQ    $4, CX
	JNZ     loop
	VZEROUPPER
	RET

// PLACE sets R to the place in the table of the key at an offset.
#define PLACE(offset, R) \
	MOVQ    offset(SI)(AX*8), R; \
	SUBQ    R8, R;               \
	CMPQ    R, R9;               \
	CMOVQHI R9, R

// The instruction that gathers is slower than single loads on many processors.
TEXT ·lookUpLanes(SB), NOSPLIT, $0-49
	MOVQ     dst+0(FP), DI
	MOVQ     keys+8(FP), SI
	MOVQ     n+16(FP), CX
	MOVQ     table+24(FP), BX
	MOVQ     base+32(FP), R8
	MOVQ     last+40(FP), R9
	VPCMPEQD X1, X1, X1 // -1
	VPXOR    X2, X2, X2 // the signs
	XORL     AX, AX

loop:
	PLACE(0, R10)
	PLACE(8, R11)
	PLACE(16, R12)
	PLACE(24, R13)
	VMOVD   (BX)(R10*4), X0
	VPINSRD $1, (BX)(R11*4), X0, X0
	VPINSRD $2, (BX)(R12*4), X0, X0
	VPINSRD $3, (BX)(R13*4), X0, X0
	VPADDD  X1, X0, X0
	VPOR    X0, X2, X2
	VMOVDQU X0, (DI)(AX*4)
	ADDQ    $4, AX
	CMPQ    AX, CX
	JNE     loop

	VMOVMSKPS X2, AX
	TESTL     AX, AX
	SETNE     ret+48(FP)
	RET

TEXT ·rampLanes(SB), NOSPLIT, $0-32
	MOVQ         dst+0(FP), DI
	MOVQ         n+8(FP), CX
	VBROADCASTSS first+16(FP), Y4
	VBROADCASTSS step+20(FP), Y1
	VBROADCASTSS low+24(FP), Y2
	VBROADCASTSS high+28(FP), Y3
	VPMOVZXBD    counting<>(SB), Y0
	VPMULLD      Y1, Y0, Y0
	VPADDD       Y4, Y0, Y0
	VPSLLD       $3, Y1, Y1

loop:
	VPMAXSD Y2, Y0, Y4
	VPMINSD Y3, Y4, Y4
	VMOVDQU Y4, (DI)
	VPADDD  Y1, Y0, Y0
	ADDQ    $32, DI
	SUBQ    $8, CX
	JNZ     loop
	VZEROUPPER
	RET

TEXT ·lowBitLanes(SB), NOSPLIT, $0-33
	MOVQ         dst+0(FP), DI
	MOVQ         words+8(FP), SI
	MOVQ         n+16(FP), CX
	VPBROADCASTQ mask+24(FP), Y1
	VPMOVZXBD    counting<>(SB), Y3
	VPADDD       Y3, Y3, Y3         // the lower half of each word
	VPXOR        Y4, Y4, Y4

loop:
	VMOVDQU  (SI), Y0
	VPXOR    8(SI), Y0, Y2
	VPOR     Y1, Y2, Y2
	VPCMPEQQ Y1, Y2, Y2
	VPOR     Y2, Y4, Y4
	VPAND    Y1, Y0, Y0
	VPERMD   Y0, Y3, Y0
	VMOVDQU  X0, (DI)
	ADDQ     $32, SI
	ADDQ     $16, DI
	SUBQ     $4, CX
	JNZ      loop
	VPTEST   Y4, Y4
	SETNE    ret+32(FP)
	VZEROUPPER
	RET

// ascendingLanes stops at the first group of lanes in which a word is not below the next.
TEXT ·ascendingLanes(SB), NOSPLIT, $0-32
	MOVQ         words+0(FP), SI
	MOVQ         n+8(FP), CX
	VPBROADCASTQ flip+16(FP), Y2
	SPLAT($0x8000000000000000, X1, Y1)
	VPXOR        Y1, Y2, Y2         // The comparison is signed.
	XORL         AX, AX

loop:
	VPXOR     (SI)(AX*8), Y2, Y0
	VPXOR     8(SI)(AX*8), Y2, Y1
	VPCMPGTQ  Y0, Y1, Y0
	VMOVMSKPD Y0, BX
	XORL      $15, BX
	JNZ       found
	ADDQ      $4, AX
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
	MOVQ     numbers+0(FP), SI
	MOVQ     n+8(FP), CX
	VPCMPEQD Y1, Y1, Y1        // -1
	VPXOR    Y2, Y2, Y2

loop:
	VPADDD 4(SI), Y1, Y0
	VPXOR  (SI), Y0, Y0
	VPOR   Y0, Y2, Y2
	ADDQ   $32, SI
	SUBQ   $8, CX
	JNZ    loop
	VPTEST Y2, Y2
	SETEQ  ret+16(FP)
	VZEROUPPER
	RET

// middlesSwapped exchanges the second and third word, since interleaving stays within each half.
#define middlesSwapped $0xD8

TEXT ·pairLanes(SB), NOSPLIT, $0-40
	MOVQ         c+0(FP), AX
	MOVQ         n+8(FP), CX
	MOVQ         dst+16(FP), DI
	OPEN
	VPBROADCASTQ weight+24(FP), Y3
	VPBROADCASTQ null+32(FP), Y4

loop:
	NULLS((DX), Y2)
	VPERMQ      middlesSwapped, Y2, Y2
	VPERMQ      middlesSwapped, (SI), Y0
	VPBLENDVB   Y2, Y4, Y0, Y0
	VPANDN      Y3, Y2, Y1
	VPUNPCKLQDQ Y1, Y0, Y2
	VPUNPCKHQDQ Y1, Y0, Y0
	VMOVDQU     Y2, (DI)
	VMOVDQU     Y0, 32(DI)
	ADDQ        $64, DI
	NEXT
	JNZ         loop
	VZEROUPPER
	RET

TEXT ·unpairLanes(SB), NOSPLIT, $0-33
	MOVQ  words+0(FP), DI
	MOVQ  nulls+8(FP), DX
	MOVQ  pairs+16(FP), SI
	MOVQ  n+24(FP), CX
	VPXOR Y11, Y11, Y11
	XORL  BX, BX

loop:
	VMOVDQU     (SI), Y2
	VPUNPCKLQDQ 32(SI), Y2, Y0
	VPUNPCKHQDQ 32(SI), Y2, Y1
	VPERMQ      middlesSwapped, Y0, Y0
	VPERMQ      middlesSwapped, Y1, Y1
	VMOVDQU     Y0, (DI)
	VPCMPEQQ    Y11, Y1, Y1
	VMOVMSKPD   Y1, AX
	ORL         AX, BX
	BOOLS(AX)
	MOVL        AX, (DX)
	ADDQ        $64, SI
	ADDQ        $32, DI
	ADDQ        $4, DX
	SUBQ        $4, CX
	JNZ         loop
	TESTL       BX, BX
	SETNE       ret+32(FP)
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

TEXT ·prefetchEach(SB), NOSPLIT, $0-32
	MOVQ start+0(FP), BX
	MOVQ size+8(FP), DX
	MOVQ places+16(FP), SI
	MOVQ n+24(FP), CX

loop:
	MOVL       (SI), AX
	IMULQ      DX, AX
	PREFETCHT0 (BX)(AX*1)
	ADDQ       $4, SI
	DECQ       CX
	JNZ        loop
	RET

DATA firstBytes<>+0(SB)/8, $0
DATA firstBytes<>+8(SB)/8, $0x0808080808080808
GLOBL firstBytes<>(SB), RODATA|NOPTR, $16

// MULTIPLY multiplies the words of Y by the one in L, whose upper half is in H. It overwrites Y1 and Y2.
#define MULTIPLY(L, H, Y) \
	VPSRLQ   $32, Y, Y1;  \
	VPMULUDQ L, Y1, Y1;   \
	VPMULUDQ H, Y, Y2;    \
	VPADDQ   Y2, Y1, Y1;  \
	VPSLLQ   $32, Y1, Y1; \
	VPMULUDQ L, Y, Y;     \
	VPADDQ   Y1, Y, Y

// LOCATE takes the first bits of four values in Shift, and leaves their places within a byte. Pick gets
// the eight bytes in which each starts, counted from the byte of its pair. It overwrites Y1.
#define LOCATE(Pick, Shift) \
	VPSRLQ         $3, Shift, Pick;      \
	VPSLLQ         $3, Pick, Y1;         \
	VPSUBQ         Y1, Shift, Shift;     \
	VPUNPCKLQDQ    Pick, Pick, Y1;       \
	VPSUBQ         Y1, Pick, Pick;       \
	VBROADCASTI128 firstBytes<>(SB), Y1; \
	VPSHUFB        Y1, Pick, Pick;       \
	VPBROADCASTQ   counting<>(SB), Y1;   \
	VPADDB         Y1, Pick, Pick

// UNPACK sets Y to four values, whose two pairs start at the given bytes.
#define UNPACK(first, second, Pick, Shift, Y) \
	VMOVDQU     (SI)(first*1), X0;          \
	VINSERTI128 $1, (SI)(second*1), Y0, Y0; \
	VPSHUFB     Pick, Y0, Y0;               \
	VPSRLVQ     Shift, Y0, Y0;              \
	VPAND       Y7, Y0, Y0;                 \
	CMPQ        DX, $1;                     \
	JEQ         8(PC);                      \
	MULTIPLY(Y8, Y9, Y0);                   \
	VPADDQ      Y10, Y0, Y;                 \
	VPADDQ      Y11, Y10, Y10

// Bytes can be shuffled only within half a register, so each half is loaded for a pair of values.
TEXT ·unpackLanes(SB), NOSPLIT, $0-25
	MOVQ         dst+0(FP), DI
	MOVQ         n+8(FP), BX
	MOVQ         p+16(FP), AX
	MOVQ         Packed_Data(AX), SI
	MOVQ         Packed_Width(AX), CX
	MOVQ         Packed_Factor(AX), DX
	VPMOVZXBQ    counting<>(SB), Y10
	VPBROADCASTQ Packed_Width(AX), Y0
	VPBROADCASTQ Packed_Bit(AX), Y1
	VPMULUDQ     Y10, Y0, Y4
	VPADDQ       Y1, Y4, Y4
	VPSLLQ       $2, Y0, Y6
	VPADDQ       Y4, Y6, Y6
	LOCATE(Y3, Y4)
	LOCATE(Y5, Y6)
	VPCMPEQQ     Y1, Y1, Y1
	VPSLLVQ      Y0, Y1, Y7
	VPXOR        Y1, Y7, Y7            // the mask
	VPBROADCASTQ Packed_Step(AX), Y11
	VPSRLQ       $32, Y11, Y9
	MULTIPLY(Y11, Y9, Y10)
	VPBROADCASTQ Packed_Base(AX), Y1
	VPADDQ       Y1, Y10, Y10          // the line
	VPSLLQ       $2, Y11, Y11
	VPBROADCASTQ Packed_Factor(AX), Y8
	VPSRLQ       $32, Y8, Y9
	MOVQ         Packed_Bit(AX), R8
	LEAQ         (R8)(CX*2), R9
	LEAQ         (R9)(CX*2), R10
	LEAQ         (R10)(CX*2), R11
	SHRQ         $3, R8
	SHRQ         $3, R9
	SHRQ         $3, R10
	SHRQ         $3, R11
	MOVBLZX      narrow+24(FP), AX

loop:
	UNPACK(R8, R9, Y3, Y4, Y12)
	UNPACK(R10, R11, Y5, Y6, Y13)
	TESTL   AX, AX
	JNE     halves
	VMOVDQU Y12, (DI)
	VMOVDQU Y13, 32(DI)
	ADDQ    $64, DI
	JMP     next

halves:
	VSHUFPS $0x88, Y13, Y12, Y12 // the lower half of each word
	VPERMQ  middlesSwapped, Y12, Y12
	VMOVDQU Y12, (DI)
	ADDQ    $32, DI

next:
	ADDQ CX, SI
	SUBQ $8, BX
	JNZ  loop
	VZEROUPPER
	RET

// BYTE_OF sets R to the byte in which the value for the row at an offset starts. R8 is the width, and R9 the bit of row 0.
#define BYTE_OF(offset, R) \
	MOVL  offset(BX), R; \
	IMULL R8, R;         \
	ADDL  R9, R;         \
	SHRL  $3, R

TEXT ·pickLanes(SB), NOSPLIT, $0-64
	MOVQ         dst+0(FP), DI
	MOVQ         rows+8(FP), BX
	MOVQ         n+16(FP), CX
	MOVQ         data+24(FP), SI
	SPLAT($7, X7, Y7)
	MOVQ         bit+32(FP), R9
	MOVQ         width+40(FP), R8
	VBROADCASTSD bit+32(FP), Y4
	VBROADCASTSD width+40(FP), Y3
	VBROADCASTSD base+48(FP), Y5
	VBROADCASTSD mask+56(FP), Y6

loop:
	BYTE_OF(0, R10)
	BYTE_OF(4, R11)
	BYTE_OF(8, R12)
	BYTE_OF(12, R13)
	PREFETCHT0  2048(SI)(R10*1)
	VMOVQ       (SI)(R10*1), X0
	VPINSRQ     $1, (SI)(R11*1), X0, X0
	VMOVQ       (SI)(R12*1), X1
	VPINSRQ     $1, (SI)(R13*1), X1, X1
	VINSERTI128 $1, X1, Y0, Y0
	VPMOVZXDQ   (BX), Y1
	VPMULUDQ    Y3, Y1, Y1
	VPADDQ      Y4, Y1, Y1
	VPAND       Y7, Y1, Y1 // the bits within those bytes
	VPSRLVQ     Y1, Y0, Y0
	VPAND       Y6, Y0, Y0
	VPADDQ      Y5, Y0, Y0
	VMOVDQU     Y0, (DI)
	ADDQ        $16, BX
	ADDQ        $32, DI
	SUBQ        $4, CX
	JNZ         loop
	VZEROUPPER
	RET

// BIT_OF shifts into AX the bit for the row at an offset. R9 is the bit of row 0.
#define BIT_OF(offset) \
	MOVL offset(BX), R10; \
	ADDQ R9, R10;         \
	MOVQ R10, DX;         \
	SHRQ $5, DX;          \
	MOVL (SI)(DX*4), DX;  \
	BTL  R10, DX;         \
	ADCL AX, AX

TEXT ·pickBitLanes(SB), NOSPLIT, $0-40
	MOVQ mask+0(FP), DI
	MOVQ rows+8(FP), BX
	MOVQ n+16(FP), CX
	MOVQ bitmap+24(FP), SI
	MOVQ first+32(FP), R9

loop:
	XORL AX, AX
	BIT_OF(12)
	BIT_OF(8)
	BIT_OF(4)
	BIT_OF(0)
	BOOLS(AX)
	MOVL AX, (DI)
	ADDQ $16, BX
	ADDQ $4, DI
	SUBQ $4, CX
	JNZ  loop
	RET

// AVX2 cannot convert words to floats. So each half of a word is put into the fraction of a float
// of its own, and the two are added, which rounds once.
TEXT ·divideLanes(SB), NOSPLIT, $0-32
	MOVQ         dst+0(FP), DI
	MOVQ         words+8(FP), SI
	MOVQ         n+16(FP), CX
	VBROADCASTSD divisor+24(FP), Y2
	SPLAT($0x4330000000000000, X3, Y3) // 2^52
	SPLAT($0x4530000080000000, X4, Y4) // 2^84 + 2^63
	SPLAT($0x4530000080100000, X5, Y5) // their sum

loop:
	VMOVDQU  (SI), Y0
	VPBLENDD $0x55, Y0, Y3, Y1
	VPSRLQ   $32, Y0, Y0
	VPXOR    Y4, Y0, Y0
	VSUBPD   Y5, Y0, Y0
	VADDPD   Y1, Y0, Y0
	VDIVPD   Y2, Y0, Y0
	VMOVDQU  Y0, (DI)
	ADDQ     $32, SI
	ADDQ     $32, DI
	SUBQ     $4, CX
	JNZ      loop
	VZEROUPPER
	RET
