// z = x + y, in the classic form: a class with queues, a kernel, and a launcher for the host.
// add_main.cpp makes a whole program of it; add_from_python.py launches it from Python.
#include "kernel_operator.h"

constexpr int32_t BUFFERS = 2;
constexpr uint32_t TILE = 256;

class VectorAdd {
public:
    __aicore__ inline void Init(__gm__ float* x, __gm__ float* y, __gm__ float* z, uint32_t total)
    {
        share = total / AscendC::GetBlockNum();
        uint32_t first = share * AscendC::GetBlockIdx();
        xGm.SetGlobalBuffer(x + first, share);
        yGm.SetGlobalBuffer(y + first, share);
        zGm.SetGlobalBuffer(z + first, share);
        pipe.InitBuffer(xQueue, BUFFERS, TILE * sizeof(float));
        pipe.InitBuffer(yQueue, BUFFERS, TILE * sizeof(float));
        pipe.InitBuffer(zQueue, BUFFERS, TILE * sizeof(float));
    }

    __aicore__ inline void Process()
    {
        for (uint32_t done = 0; done < share; done += TILE) {
            uint32_t count = share - done < TILE ? share - done : TILE;
            Load(done, count);
            Compute(count);
            Store(done, count);
        }
    }

private:
    __aicore__ inline void Load(uint32_t offset, uint32_t count)
    {
        AscendC::LocalTensor<float> x = xQueue.AllocTensor<float>();
        AscendC::LocalTensor<float> y = yQueue.AllocTensor<float>();
        AscendC::DataCopy(x, xGm[offset], count);
        AscendC::DataCopy(y, yGm[offset], count);
        xQueue.EnQue(x);
        yQueue.EnQue(y);
    }

    __aicore__ inline void Compute(uint32_t count)
    {
        AscendC::LocalTensor<float> x = xQueue.DeQue<float>();
        AscendC::LocalTensor<float> y = yQueue.DeQue<float>();
        AscendC::LocalTensor<float> z = zQueue.AllocTensor<float>();
        AscendC::Add(z, x, y, count);
        zQueue.EnQue(z);
        xQueue.FreeTensor(x);
        yQueue.FreeTensor(y);
    }

    __aicore__ inline void Store(uint32_t offset, uint32_t count)
    {
        AscendC::LocalTensor<float> z = zQueue.DeQue<float>();
        AscendC::DataCopy(zGm[offset], z, count);
        zQueue.FreeTensor(z);
    }

    AscendC::TPipe pipe;
    AscendC::TQue<AscendC::QuePosition::VECIN, BUFFERS> xQueue, yQueue;
    AscendC::TQue<AscendC::QuePosition::VECOUT, BUFFERS> zQueue;
    AscendC::GlobalTensor<float> xGm, yGm, zGm;
    uint32_t share;
};

// Each core's share of `total` must be a multiple of 8 elements, which is 32 bytes.
extern "C" __global__ __aicore__ void AddKernel(__gm__ float* x, __gm__ float* y, __gm__ float* z, uint32_t total)
{
    VectorAdd add;
    add.Init(x, y, z, total);
    add.Process();
}

void LaunchAdd(uint32_t blockDim, void* stream, float* x, float* y, float* z, uint32_t total)
{
    AddKernel<<<blockDim, nullptr, stream>>>(x, y, z, total);
}
