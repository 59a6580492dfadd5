import { totalmem } from 'node:os';
import type { ModelPurpose } from '../../core/local-endpoint.ts';

export interface CatalogModel {
  name: string;
  /** On Hugging Face. */
  repository: string;
  /** The GGUF file with this quantisation, or safetensors that are converted here. */
  weights: 'Q4_K_M' | 'Q8_0' | 'safetensors';
  /** The memory of a machine that runs it beside its partner, an editor and a browser. */
  memoryGiB: number;
  contextTokens: number;
  args?: string[];
}

/**
 * Best first. At laptop sizes no one model both fills in the middle and calls tools well, so ghost text gets
 * a base coder model and chat a tool-trained one. Machines report less memory than their nominal 8 or 16 GB.
 */
const CATALOG: Record<ModelPurpose, CatalogModel[]> = {
  chat: [
    {
      name: 'Qwen3.5-4B',
      repository: 'unsloth/Qwen3.5-4B-GGUF',
      weights: 'Q4_K_M',
      memoryGiB: 14,
      contextTokens: 32_768,
    },
    {
      name: 'Qwen3.5-2B',
      repository: 'unsloth/Qwen3.5-2B-GGUF',
      weights: 'Q4_K_M',
      memoryGiB: 7,
      contextTokens: 16_384,
    },
    {
      name: 'Qwen3.5-0.8B',
      repository: 'ggml-org/Qwen3.5-0.8B-GGUF',
      weights: 'Q8_0',
      memoryGiB: 0,
      contextTokens: 16_384,
    },
    {
      name: 'SmolLM2-360M-Instruct',
      repository: 'HuggingFaceTB/SmolLM2-360M-Instruct',
      weights: 'safetensors',
      memoryGiB: 0,
      contextTokens: 8192,
      // The conversion records the default pre-tokenizer, which splits text otherwise than in training.
      args: ['--override-kv', 'tokenizer.ggml.pre=str:smollm'],
    },
  ],
  completion: [
    {
      name: 'Qwen2.5-Coder-1.5B',
      repository: 'ggml-org/Qwen2.5-Coder-1.5B-Q8_0-GGUF',
      weights: 'Q8_0',
      memoryGiB: 14,
      contextTokens: 8192,
    },
    {
      name: 'Qwen2.5-Coder-0.5B',
      repository: 'ggml-org/Qwen2.5-Coder-0.5B-Q8_0-GGUF',
      weights: 'Q8_0',
      memoryGiB: 0,
      contextTokens: 8192,
    },
  ],
};

/** The models to try, in order. */
export function candidatesFor(purpose: ModelPurpose, memoryBytes = machineMemory()): CatalogModel[] {
  return CATALOG[purpose].filter(({ memoryGiB }) => memoryGiB * 2 ** 30 <= memoryBytes);
}

/** A container's limit counts, where there is one. */
function machineMemory(): number {
  return Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
}
