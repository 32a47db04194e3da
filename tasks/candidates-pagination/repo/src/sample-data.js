const STAGES = ['applied', 'interview', 'offer'];

/** Made-up candidates, the same on every call. */
export function sampleCandidates(count) {
  return Array.from({ length: count }, (_, index) => ({
    id: index + 1,
    name: `Sample Candidate ${index + 1}`,
    email: `candidate${index + 1}@example.com`,
    stage: STAGES[index % STAGES.length],
    rating: 50 + ((index * 37) % 50),
  }));
}
