/** Runs on the audio thread, and hands the microphone's samples to the page as they are. */

const FRAMES = 4096;

class Capture extends AudioWorkletProcessor {
  /** Channels are interleaved. */
  block = new Float32Array(0);
  filled = 0;
  isOpen = true;

  constructor() {
    super();
    this.port.onmessage = () => {
      this.isOpen = false;
      this.send();
      this.port.postMessage(null);
    };
  }

  send() {
    this.port.postMessage(this.block.slice(0, this.filled));
    this.filled = 0;
  }

  /** @param {Float32Array[][]} inputs */
  process([channels = []]) {
    if (!this.isOpen) return false;
    if (this.block.length === 0) this.block = new Float32Array(FRAMES * channels.length);
    for (let frame = 0; frame < (channels[0]?.length ?? 0); frame += 1) {
      for (const channel of channels) this.block[this.filled++] = channel[frame];
      if (this.filled === this.block.length) this.send();
    }
    return true;
  }
}

registerProcessor("capture", Capture);
