export const CATEGORIES = ['correctness', 'security', 'optimisation', 'style'] as const;
export const SEVERITIES = ['error', 'warning', 'info'] as const;

/** One remark of a review. */
export interface Finding {
  /** 1-based. */
  line: number;
  category: (typeof CATEGORIES)[number];
  severity: (typeof SEVERITIES)[number];
  message: string;
  /** How to put it right, in words or code. */
  suggestion?: string;
}
