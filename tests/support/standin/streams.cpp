// Streams and events.
#include "tests/support/standin/streams.hpp"

namespace standin {
namespace {

unsigned long long streams_made;

// A destroyed stream's handle is the next one handed out, as on a real driver.
CUstream spare_stream;

CUstream new_stream() {
    CUstream stream = spare_stream != nullptr ? spare_stream : new CUstream_st;
    spare_stream = nullptr;
    *stream = {};
    stream->context = current_context();
    stream->id = ++streams_made;
    return stream;
}

CUresult require_not_capturing(CUstream stream) {
    return stream->capture == nullptr
               ? CUDA_SUCCESS
               : violation(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "a call that capture forbids");
}

CUresult join_capture(CUstream stream, CUevent event) {
    if (stream->capture == nullptr) {
        stream->capture = event->capture;
        stream->capture->streams.push_back(stream);
    }
    if (stream->capture != event->capture)
        return violation(CUDA_ERROR_STREAM_CAPTURE_ISOLATION, "a wait that leaves its capture");
    return StreamUpdateCaptureDependencies(stream, event->frontier.data(), event->frontier.size(),
                                           CU_STREAM_ADD_CAPTURE_DEPENDENCIES);
}

} // namespace

CUresult resolve(CUstream *stream) {
    static CUstream legacy[kMaxGpus];
    static thread_local CUstream per_thread[kMaxGpus];
    LAMPREY_TRY(require_context(current_context(), "a stream"));
    if (*stream == nullptr || *stream == CU_STREAM_LEGACY || *stream == CU_STREAM_PER_THREAD) {
        CUstream &implicit =
            (*stream == CU_STREAM_PER_THREAD ? per_thread : legacy)[current_context()->device];
        if (implicit == nullptr)
            implicit = new_stream();
        *stream = implicit;
    }
    return require_context((*stream)->context, "a stream");
}

CUresult enqueue(CUstream stream, Work work) {
    LAMPREY_TRY(resolve(&stream));
    if (stream->capture != nullptr)
        capture_node(stream, {std::move(work), nullptr, nullptr, {}});
    else
        stream->tail = start_task(stream->context, std::move(work), {stream->tail});
    return CUDA_SUCCESS;
}

CUresult enqueue_allocation(CUstream stream) {
    LAMPREY_TRY(resolve(&stream));
    if (stream->capture != nullptr)
        stream->capture->has_allocations = true;
    return enqueue(stream, nullptr);
}

CUresult LaunchHostFunc(CUstream stream, CUhostFn function, void *data) {
    return enqueue(stream, [=] { function(data); });
}

CUresult StreamCreate(CUstream *stream, unsigned /*flags*/) {
    LAMPREY_TRY(require_context(current_context(), "a new stream"));
    *stream = new_stream();
    live_objects++;
    return CUDA_SUCCESS;
}

CUresult StreamDestroy(CUstream stream) {
    LAMPREY_TRY(resolve(&stream));
    *stream = {};
    delete spare_stream;
    spare_stream = stream;
    live_objects--;
    return CUDA_SUCCESS;
}

CUresult StreamGetId(CUstream stream, unsigned long long *id) {
    LAMPREY_TRY(resolve(&stream));
    *id = stream->id;
    return require_not_capturing(stream);
}

CUresult StreamQuery(CUstream stream) {
    LAMPREY_TRY(resolve(&stream));
    LAMPREY_TRY(require_not_capturing(stream));
    return is_finished(stream->tail) ? stream->context->fault : CUDA_ERROR_NOT_READY;
}

CUresult StreamSynchronize(CUstream stream) {
    LAMPREY_TRY(resolve(&stream));
    LAMPREY_TRY(require_not_capturing(stream));
    await_task(stream->tail);
    return current_context()->fault;
}

CUresult CtxSynchronize() {
    LAMPREY_TRY(require_context(current_context(), "a synchronisation"));
    await_context(current_context());
    return current_context()->fault;
}

CUresult StreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
    LAMPREY_TRY(resolve(&stream));
    if (flags == CU_EVENT_WAIT_EXTERNAL && stream->capture != nullptr)
        capture_node(stream, {nullptr, event, nullptr, {}});
    else if (stream->capture != nullptr || event->capture != nullptr)
        return join_capture(stream, event);
    else
        stream->tail = start_task(stream->context, nullptr, {stream->tail, event->task});
    return CUDA_SUCCESS;
}

CUresult EventCreate(CUevent *event, unsigned /*flags*/) {
    LAMPREY_TRY(require_context(current_context(), "a new event"));
    *event = new CUevent_st;
    (*event)->context = current_context();
    live_objects++;
    return CUDA_SUCCESS;
}

CUresult EventDestroy(CUevent event) {
    delete event;
    live_objects--;
    return CUDA_SUCCESS;
}

CUresult EventRecord(CUevent event, CUstream stream) {
    LAMPREY_TRY(resolve(&stream));
    LAMPREY_TRY(require_context(event->context, "an event"));
    event->capture = stream->capture;
    event->frontier = stream->frontier;
    if (stream->capture == nullptr)
        event->task = start_task(stream->context, nullptr, {stream->tail});
    return CUDA_SUCCESS;
}

CUresult EventQuery(CUevent event) {
    return is_finished(event->task) ? event->context->fault : CUDA_ERROR_NOT_READY;
}

CUresult EventSynchronize(CUevent event) {
    await_task(event->task);
    return event->context->fault;
}

CUresult EventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
    *milliseconds = static_cast<float>(1000 * (finish_time(end->task) - finish_time(start->task)));
    return CUDA_SUCCESS;
}

} // namespace standin
