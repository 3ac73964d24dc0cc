"""The tilings that the host passes to library functions, with the layout that kernels expect."""

import re
from typing import TYPE_CHECKING, Any

import numpy as np

from ascemu.host.structs import Field, Struct

_TYPES = {"": np.uint32, "float": np.float32, "int": np.int32, "short": np.uint16, "bool": np.bool_}


class LibraryTiling(Struct):
    """A subclass lists its `members` by their C++ names; Python spells them in snake_case.

    A member is a uint32 unless it is written `float:name`, `int:name`, `short:name` or `bool:name`.
    """

    def __init_subclass__(cls, members: str = "", **options: Any) -> None:
        for member in members.split():
            kind, _, name = member.rpartition(":")
            attribute = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()
            field = Field(_TYPES[kind], name=name)
            field.__set_name__(cls, attribute)
            setattr(cls, attribute, field)
        super().__init_subclass__(**options)

    if TYPE_CHECKING:

        def __getattr__(self, attribute: str) -> Any: ...


class SoftmaxTiling(
    LibraryTiling,
    members="""srcM srcK srcSize outMaxM outMaxK outMaxSize splitM splitK splitSize reduceM reduceK reduceSize rangeM
    tailM tailSplitSize tailReduceSize""",
):
    """`split_m` rows go through the scratch at a time. An empty tiling is worked out by the call."""


class RmsNormTiling(
    LibraryTiling,
    members="""bLength sLength hLength originalHLength float:reciprocalOfHLength mainBshLength mainBsLength
    mainBsLengthAlign loopRound inputTailPos tailBshLength tailBsLength""",
):
    """`main_bs_length` rows go through the scratch at a time."""


class LayerNormTiling(
    LibraryTiling,
    members="""bLength sLength hLength originalHLength inputXSize meanVarSize numberOfTmpBuf meanTmpTensorPos
    meanTmpTensorSize varianceTmpTensorPos varianceTmpTensorSize tmpBufSize oneTmpSize firstTmpStartPos
    secondTmpStartPos thirdTmpStartPos loopRound inputRoundSize inputTailSize inputTailPos meanVarRoundSize
    meanVarTailSize meanVarTailPos bshCurLength bsCurLength float:lastDimValueBack""",
):
    """For LayerNorm over [B, S, H] and for DeepNorm."""


class LayerNormSeparateTiling(
    LibraryTiling,
    members="""aLength rLength halfAddRepeatTimes rHeadLength float:k2Rec float:k2RRec inputXSize meanVarSize
    numberOfTmpBuf varianceTmpTensorPos varianceTmpTensorSize tmpBufSize oneTmpSize firstTmpStartPos secondTmpStartPos
    thirdTmpStartPos loopRound inputRoundSize inputTailSize inputTailPos meanVarRoundSize meanVarTailSize
    meanVarTailPos arCurLength aCurLength float:rValueBack""",
):
    """For LayerNorm over [A, R]."""


class LayerNormGradTiling(
    LibraryTiling,
    members="""stackBufferSize bLength sLength hLength originalHLength oneCalSize nohCalSize loopNum tailSize
    nohTailSize tmpTensorBSHPos tmpTensorBSHSize pdVarTensorPos pdVarTensorSize pdMeanTensorPos pdMeanTensorSize
    x1TensorPos x1TensorSize x2TensorPos x2TensorSize x3TensorPos x3TensorSize tmpTensorPos tmpTensorSize tmpTensor1Pos
    tmpTensor1Size tmpTensor2Pos tmpTensor2Size lastDimValueBack lastDimValueBackMulTwo""",
):
    """The last two members hold the bits of a float32."""


class LayerNormGradBetaTiling(
    LibraryTiling,
    members="""stackBufferSize bLength sLength hLength originalHLength bshLength bsLength oneCalSize numberOfTmpBuf
    loopRound inputTailSize inputTailPos bsTailSize bshCurLength bsCurLength gammaTempTensorPos betaTempTensorPos
    inputDyTmpTensorPos resForGammaTmpTensorPos reserved""",
):
    """For the gradients of LayerNorm's gamma and beta."""


class BatchNormTiling(
    LibraryTiling,
    members="""originalBLength meanVarSize meanTmpTensorPos varianceTmpTensorPos tmpBufSize oneTmpSize firstTmpStartPos
    secondTmpStartPos thirdTmpStartPos loopRound inputTailSize inputTailPos meanVarTailSize meanVarTailPos bshCurLength
    shCurLength float:firstDimValueBack castHalfRepStride shCurLengthBlockNum castHalfOutRepStride""",
):
    """`sh_cur_length` of the `mean_var_size` columns go through the scratch at a time."""


class GroupNormTiling(
    LibraryTiling,
    members="""n c hw g d hwAlignSize dhwAlignSize inputXSize meanVarSize numberOfTmpBuf meanTmpTensorPos
    meanTmpTensorSize varianceTmpTensorPos varianceTmpTensorSize tmpBufSize oneTmpSize firstTmpStartPos
    secondTmpStartPos thirdTmpStartPos loopRound inputRoundSize inputTailSize inputTailPos meanVarRoundSize
    meanVarTailSize meanVarTailPos bshCurLength bsCurLength float:factor bool:smallShape""",
):
    """`bs_cur_length` groups, each of `d` channels, go through the scratch at a time."""


class TopkTiling(
    LibraryTiling,
    members="""int:tmpLocalSize int:allDataSize int:innerDataSize sortRepeat int:mrgSortRepeat int:kAlignFourBytes
    int:kAlignTwoBytes int:maskOffset int:maskVreducev2FourBytes int:maskVreducev2TwoBytes int:mrgSortSrc1offset
    int:mrgSortSrc2offset int:mrgSortSrc3offset int:mrgSortTwoQueueSrc1Offset int:mrgFourQueueTailPara1
    int:mrgFourQueueTailPara2 int:srcIndexOffset copyUbToUbBlockCount int:topkMrgSrc1MaskSizeOffset
    int:topkNSmallSrcIndexOffset vreduceValMask0 vreduceValMask1 vreduceIdxMask0 vreduceIdxMask1 """
    + " ".join(f"short:vreducehalfValMask{n}" for n in range(8)),
):
    """For TopK."""


class PadTiling(
    LibraryTiling,
    members="""srcHeight srcWidth srcOriWidth widthWithoutLastBlock blocksPerRow heightTiling heightFractal
    heightFractalTail mainLoopOffset tailBlockOffset tmpBuffer1BlockNum tmpBuffer1RowNum tmpBuffer2Offset widthTiling
    widthFractal widthFractalTail widthFractalTailAlingned brcbTiling brcbFractal brcbFractalTail maxRepeatTimes
    brcbTilingRepeatTimes brcbTilingRepeatTimesTail brcbFractalTailRepeatTimes brcbFractalTailRepeatTimesTail
    reserved""",
):
    """For Pad."""


class UnPadTiling(
    LibraryTiling,
    members="""srcHeight srcWidth tmpBuffer1BlockNum tmpBuffer1RowNum tmpBuffer2Offset widthTiling widthFractal
    widthFractalTail""",
):
    """For UnPad."""


class ConfusionTransposeTiling(LibraryTiling, members=" ".join(f"param{n}" for n in range(18))):
    """For the library's Transpose. Its members mean nothing to a kernel: see `transpose_tiling`."""
