/** The microphone to a WAV file, with nothing done to the sound. */

/** Each of these changes the very things that are measured. */
const UNPROCESSED = {
  echoCancellation: false,
  noiseSuppression: false,
  autoGainControl: false,
  voiceIsolation: false,
};
const HEADER_BYTES = 44;

/** @type {Record<string, string>} */
const REASONS = {
  NotAllowedError: "The microphone is blocked. Allow it for this page in the browser's settings.",
  NotFoundError: "No microphone was found. Connect one, or choose a file.",
  NotReadableError: "The microphone is in use by another program.",
};

/**
 * 32-bit floats are what the browser gives, so nothing is rounded.
 * @param {Float32Array<ArrayBuffer>[]} blocks
 * @param {number} channels
 * @param {number} rate
 */
function wav(blocks, channels, rate) {
  const size = blocks.reduce((sum, block) => sum + block.byteLength, 0);
  const [FLOAT, BITS] = [3, 32];
  const chunks = [
    ["RIFF", Uint32Array.of(size + HEADER_BYTES - 8), "WAVE"],
    ["fmt ", Uint32Array.of(16), Uint16Array.of(FLOAT, channels)],
    [Uint32Array.of(rate, 4 * channels * rate), Uint16Array.of(4 * channels, BITS)],
    ["data", Uint32Array.of(size)],
  ];
  return new Blob([...chunks.flat(), ...blocks], { type: "audio/wav" });
}

async function microphone() {
  if (!navigator.mediaDevices) throw new Error("This browser cannot record here. Choose a file.");
  try {
    return await navigator.mediaDevices.getUserMedia({
      audio: { ...UNPROCESSED, channelCount: 1 },
    });
  } catch (error) {
    const reason = REASONS[/** @type {Error} */ (error).name];
    throw new Error(reason ?? "The microphone could not be started.", { cause: error });
  }
}

/**
 * Records until `stopped` resolves, a limit is reached, or the microphone goes away.
 * @param {{ seconds: number, bytes: number }} most
 * @param {() => Promise<unknown>} stopped Called once the microphone is live.
 * @param {(seconds: number, peakDb: number) => void} report
 * @returns {Promise<{ take: Blob, warnings: string[] }>}
 */
export async function record(most, stopped, report) {
  const stream = await microphone();
  const [track] = stream.getAudioTracks();
  const settings = track.getSettings();
  /** @type {AudioContext | undefined} */
  let context;
  try {
    // At the microphone's own rate and channels, so that nothing is resampled or mixed.
    context = new AudioContext({ sampleRate: settings.sampleRate });
    const { sampleRate } = context;
    const channels = settings.channelCount ?? 1;
    await context.audioWorklet.addModule("scripts/capture.js");
    const capture = new AudioWorkletNode(context, "capture", {
      channelCount: channels,
      channelCountMode: "explicit",
      channelInterpretation: "discrete",
    });
    const frames = Math.min(most.seconds * sampleRate, (most.bytes - 4096) / 4 / channels);
    const room = Math.floor(frames) * channels;
    /** @type {Float32Array<ArrayBuffer>[]} */
    const blocks = [];
    /** @type {string[]} */
    const warnings = [];
    let samples = 0;
    const ended = new Promise((resolve) => {
      /** @param {MessageEvent<Float32Array<ArrayBuffer> | null>} event */
      capture.port.onmessage = ({ data }) => {
        if (!data || samples === room) return resolve(null);
        const block = data.subarray(0, room - samples);
        blocks.push(block);
        samples += block.length;
        const peak = block.reduce((top, sample) => Math.max(top, Math.abs(sample)), 1e-6);
        report(samples / channels / sampleRate, 20 * Math.log10(peak));
      };
      // A call or a locked screen takes the microphone away without an error.
      track.onended = track.onmute = () => {
        warnings.push("The microphone was interrupted, so the recording stopped early.");
        resolve(null);
      };
    });
    context.createMediaStreamSource(stream).connect(capture).connect(context.destination);
    await context.resume();
    void stopped().then(() => capture.port.postMessage("stop"));
    await ended;
    capture.port.onmessage = null;
    if (Object.entries(settings).some(([name, value]) => name in UNPROCESSED && value)) {
      warnings.push("This browser filters the sound, which changes the measures. Another may not.");
    }
    return { take: wav(blocks, channels, sampleRate), warnings };
  } finally {
    track.stop();
    await context?.close();
  }
}
