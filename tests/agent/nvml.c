/* A stand-in for libnvidia-ml.so.1. The variable GPUS has a letter for each GPU:
 *   d data centre   c consumer   m split by MIG   k old, with retired pages   s sick   p forbidden   r needs a reset
 *   l leaves the bus while it is read   u gone before   h hangs   x crashes
 * or is a number, which nvmlInit returns. -DOLD leaves out the calls that newer drivers added. -DHEADER takes the types
 * and prototypes from NVIDIA's nvml.h, so that the compiler holds this file to them. */
#include <ctype.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef unsigned int u32;
typedef unsigned long long u64;

#ifdef HEADER
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>
#else
typedef u32 nvmlReturn_t, nvmlEnableState_t, nvmlTemperatureSensors_t, nvmlTemperatureThresholds_t;
typedef u32 nvmlMemoryErrorType_t, nvmlEccCounterType_t, nvmlPageRetirementCause_t, nvmlNvLinkErrorCounter_t;
typedef struct device *nvmlDevice_t;
typedef struct { char legacy[16]; u32 numbers[5]; char busId[32]; } nvmlPciInfo_t;
typedef struct { u64 total, free, used; } nvmlMemory_t;
typedef struct { u32 version; u64 total, reserved, free, used; } nvmlMemory_v2_t;
typedef struct { u32 gpu, memory; } nvmlUtilization_t;
typedef struct { u32 version, sensorType; int temperature; } nvmlTemperature_t;
typedef struct {
  u32 fieldId, scopeId;
  long long timestamp, latency;
  u32 valueType, nvmlReturn;
  union { u32 uiVal; u64 ullVal; } value;
} nvmlFieldValue_t;
typedef struct {
  u32 multiprocessorCount, engines[4], sharedOfaCount, gpuInstanceSliceCount, computeInstanceSliceCount;
  u64 memorySizeMB;
} nvmlDeviceAttributes_t;
#endif

enum { OK, INVALID = 2, UNSUPPORTED, FORBIDDEN, NOT_FOUND = 6, TOO_SMALL, LOST = 15, RESET, WRONG_VERSION = 25 };

/* A handle holds the GPU's index, and above it that of a MIG device. It is wider than 32 bits, as real ones are. */
typedef union { nvmlDevice_t device; uintptr_t bits; } Handle;
#define GPU ((u32)((Handle){.device = d}.bits & 255))
#define SLOT ((int)((Handle){.device = d}.bits >> 8 & 255) - 1)
#define KIND (getenv("GPUS")[GPU])
#define IS(kinds) (strchr(kinds, KIND) != NULL)
#define VERSION(type, number) (sizeof(type) | (number) << 24)
#define CALL(name, ...) nvmlReturn_t nvmlDeviceGet##name(nvmlDevice_t d, __VA_ARGS__)
#define GIVE(lacking, ...) { if (IS(lacking)) return UNSUPPORTED; __VA_ARGS__; return OK; }
#define TEXT(name, lacking, ...) CALL(name, char *text, u32 size) GIVE(lacking, snprintf(text, size, __VA_ARGS__))
#define NUMBER(name, lacking, value) CALL(name, u32 *number) GIVE(lacking, *number = (value))

static const struct { u32 instance, slices, multiprocessors, flow; u64 megabytes; const char *name; } SLOTS[] = {
    {2, 3, 14, 0, 40192, "1c.3g.40gb"}, {2, 3, 28, 0, 40192, "2c.3g.40gb"}, {0},
    {3, 2, 28, 0, 19968, "2g.20gb"},    {9, 1, 14, 1, 9728, "1g.10gb"},
};

nvmlReturn_t nvmlInitWithFlags(u32 flags) { return isdigit(*getenv("GPUS")) ? atoi(getenv("GPUS")) : OK; }
nvmlReturn_t nvmlShutdown(void) { return OK; }
const char *nvmlErrorString(nvmlReturn_t code) { return "Some Other Error"; }
nvmlReturn_t nvmlSystemGetDriverVersion(char *text, u32 size) { snprintf(text, size, "580.65.06"); return OK; }
nvmlReturn_t nvmlSystemGetCudaDriverVersion(int *version) { *version = 12080; return OK; }
nvmlReturn_t nvmlDeviceGetCount_v2(u32 *count) { *count = strlen(getenv("GPUS")); return OK; }

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(u32 index, nvmlDevice_t *out) {
  nvmlDevice_t d = *out = (Handle){.bits = 1ULL << 40 | index}.device;
  return IS("u") ? 999 : IS("p") ? FORBIDDEN : IS("r") ? RESET : OK;
}

#ifdef OLD
TEXT(Name, "", "%s", SLOT < 0 ? "A100-SXM4-80GB" : "A100-SXM4-80GB MIG")
#else
TEXT(Name, "", "NVIDIA %s%s%s", IS("c") ? "GeForce RTX 4090" : "A100-SXM4-80GB", SLOT < 0 ? "" : " MIG ",
     SLOT < 0 ? "" : SLOTS[SLOT].name)
#endif
TEXT(UUID, "", "%s-%u", SLOT < 0 ? "GPU" : "MIG", SLOT < 0 ? GPU : SLOT)
TEXT(Serial, "c", "0165052%u", GPU)
TEXT(VbiosVersion, "", "92.00.36.00.02")
TEXT(InforomImageVersion, "c", "G506.0212.00.01")
CALL(PciInfo_v3, nvmlPciInfo_t *pci) GIVE("", sprintf(pci->busId, "00000000:%02X:00.0", 0xA0 + GPU))
CALL(MemoryInfo, nvmlMemory_t *memory) GIVE("", memory->total = 80ULL << 30, memory->used = 3ULL << 30)
CALL(UtilizationRates, nvmlUtilization_t *use) GIVE("m", use->gpu = 87, use->memory = 11)
NUMBER(CurrPcieLinkGeneration, "", 3)
NUMBER(MaxPcieLinkGeneration, "", 4)
NUMBER(CurrPcieLinkWidth, "", IS("s") ? 8 : 16)
NUMBER(MaxPcieLinkWidth, "", 16)
NUMBER(PcieReplayCounter, "", 5)
NUMBER(EnforcedPowerLimit, "", 350000)
NUMBER(PowerManagementDefaultLimit, "", 400000)

CALL(PowerUsage, u32 *milliwatts) {
  while (IS("h")) pause();
  if (IS("x")) raise(SIGKILL);
  *milliwatts = 312500;
  return IS("l") ? LOST : OK;
}

CALL(Temperature, nvmlTemperatureSensors_t sensor, u32 *degrees) GIVE("", *degrees = 60)
CALL(TemperatureThreshold, nvmlTemperatureThresholds_t kind, u32 *degrees) GIVE("", *degrees = kind == 1 ? 89 : 92)
CALL(CurrentClocksThrottleReasons, u64 *bits) GIVE("", *bits = IS("s") ? 0x4c : 0x1)
CALL(EccMode, nvmlEnableState_t *now, nvmlEnableState_t *next) GIVE("c", *now = 1, *next = 0)
CALL(TotalEccErrors, nvmlMemoryErrorType_t bad, nvmlEccCounterType_t ever, u64 *count)
GIVE("c", *count = ever ? 40 - 39 * bad : bad ? 2 * IS("s") : 7)
CALL(RemappedRows, u32 *fixed, u32 *bad, u32 *pending, u32 *failed)
GIVE("ckm", *fixed = 1, *bad = 2, *pending = 0, *failed = IS("s"))
CALL(RetiredPagesPendingStatus, nvmlEnableState_t *pending) { *pending = 1; return IS("k") ? OK : UNSUPPORTED; }

CALL(RetiredPages, nvmlPageRetirementCause_t cause, u32 *count, u64 *addresses) {
  u32 room = *count;
  *count = 1 + cause;
  return !IS("k") ? UNSUPPORTED : room < *count ? TOO_SMALL : OK;
}

CALL(NvLinkState, u32 link, nvmlEnableState_t *up) {
  *up = !(IS("s") && link < 2);
  return IS("ck") ? UNSUPPORTED : link < 12 ? OK : INVALID;
}
CALL(NvLinkErrorCounter, u32 link, nvmlNvLinkErrorCounter_t kind, u64 *count) GIVE("", *count = IS("s") && link == 3)

CALL(FieldValues, int count, nvmlFieldValue_t *fields) {
  for (nvmlFieldValue_t *one = fields; one < fields + count; one++) {
    one->valueType = 1;
    one->value.ullVal = ~0ULL;
    one->value.uiVal = one->fieldId == 82 ? 71 : IS("s");
    one->nvmlReturn = !IS("c") && (one->fieldId == 82 || one->fieldId == 230) ? OK : UNSUPPORTED;
  }
  return OK;
}

CALL(MigMode, u32 *now, u32 *next) GIVE("ck", *now = *next = IS("m"))
NUMBER(MaxMigDeviceCount, "", 7)
NUMBER(GpuInstanceId, "", SLOTS[SLOT].instance)

CALL(MigDeviceHandleByIndex, u32 slot, nvmlDevice_t *out) {
  *out = (Handle){.bits = 1ULL << 40 | (slot + 1) << 8 | GPU}.device;
  return slot < 5 && SLOTS[slot].slices ? OK : NOT_FOUND;
}

CALL(Attributes_v2, nvmlDeviceAttributes_t *out)
GIVE("", out->multiprocessorCount = SLOTS[SLOT].multiprocessors, out->sharedOfaCount = SLOTS[SLOT].flow,
     out->gpuInstanceSliceCount = SLOTS[SLOT].slices, out->memorySizeMB = SLOTS[SLOT].megabytes)

#ifndef OLD
CALL(GspFirmwareVersion, char *text) GIVE("c", strcpy(text, "580.65.06"))
CALL(CurrentClocksEventReasons, u64 *bits) GIVE("", *bits = IS("s") ? 0x4c : 0x1)

CALL(MemoryInfo_v2, nvmlMemory_v2_t *memory) {
  if (memory->version != VERSION(nvmlMemory_v2_t, 2)) return WRONG_VERSION;
  memory->total = 80ULL << 30, memory->reserved = 1ULL << 30, memory->used = 2ULL << 30;
  return OK;
}

CALL(TemperatureV, nvmlTemperature_t *reading) {
  reading->temperature = 61;
  return reading->version == VERSION(nvmlTemperature_t, 1) ? OK : WRONG_VERSION;
}
#endif
